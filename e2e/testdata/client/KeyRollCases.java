import java.util.HashSet;
import java.util.Set;
import org.apache.hadoop.security.token.SecretManager.InvalidToken;
import org.apache.hadoop.security.token.Token;
import org.apache.hadoop.yarn.api.records.Container;
import org.apache.hadoop.yarn.proto.YarnSecurityTokenProtos.AMRMTokenIdentifierProto;
import org.apache.hadoop.yarn.proto.YarnSecurityTokenProtos.ContainerTokenIdentifierProto;
import org.apache.hadoop.yarn.proto.YarnSecurityTokenProtos.NMTokenIdentifierProto;

/** For a cluster that replaces its three keys every few seconds. */
final class KeyRollCases {
  private KeyRollCases() {}

  public static void anApplicationOutlivesEveryKey(Site site) throws Exception {
    Master master = site.job().unmanaged().submit().register();
    Token<?> first = master.token;
    Set<Integer> masterKeys = new HashSet<>();
    Set<Integer> nodeKeys = new HashSet<>();
    Set<Integer> containerKeys = new HashSet<>();

    // With a third key in use, the first is neither current nor previous.
    Expect.eventually("three keys of each kind", () -> {
      Container container = master.start("sleep 0.2");
      master.expectExit(container, 0);
      var nodeToken = master.nodeTokens.getToken(container.getNodeId().toString());
      masterKeys.add(AMRMTokenIdentifierProto.parseFrom(master.token.getIdentifier()).getKeyId());
      nodeKeys.add(NMTokenIdentifierProto.parseFrom(TokenCases.bytes(nodeToken.getIdentifier())).getKeyId());
      containerKeys.add(ContainerTokenIdentifierProto
          .parseFrom(TokenCases.bytes(container.getContainerToken().getIdentifier())).getMasterKeyId());
      return masterKeys.size() >= 3 && nodeKeys.size() >= 3 && containerKeys.size() >= 3;
    });

    master.connect(master.token, site.conf);
    master.expectExit(master.start("true"), 0);
    Expect.refusal(InvalidToken.class, new Master(master.job, first)::ask);
    Expect.same("the attempts", master.job.attempts().size(), 1);
  }
}
