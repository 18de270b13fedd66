import java.io.IOException;
import java.nio.ByteBuffer;
import org.apache.hadoop.security.AccessControlException;
import org.apache.hadoop.security.token.SecretManager.InvalidToken;
import org.apache.hadoop.yarn.api.records.Container;
import org.apache.hadoop.yarn.api.records.Token;
import org.apache.hadoop.yarn.exceptions.YarnException;

/** A wrong token is refused, and the right one still works afterwards. */
final class TokenCases {
  private TokenCases() {}

  public static void aMasterNeedsItsToken(Site site) throws Exception {
    Job job = site.job().submit();
    var genuine = job.token();
    var forged = genuine.copyToken();
    forged.setPassword(flipped(genuine.getPassword()));

    Expect.refusal(AccessControlException.class, new Master(job, null)::register);
    Expect.refusal(IOException.class, new Master(job, forged)::register);
    new Master(job, genuine).register();
  }

  public static void aMastersTokenEndsWithItsAttempt(Site site) throws Exception {
    Master master = site.master();
    master.job.kill();
    Expect.refusal(InvalidToken.class, new Master(master.job, master.token)::ask);
  }

  public static void aNodeChecksTheNodeToken(Site site) throws Exception {
    Master master = site.master();
    Container container = master.obtain();
    String node = container.getNodeId().toString();
    Token genuine = master.nodeTokens.getToken(node);

    master.nodeTokens.setToken(node, forged(genuine));
    Expect.refusal(IOException.class, () -> master.start(container, Job.shell("true")));
    master.nodeTokens.setToken(node, genuine);
    master.expectExit(master.start(container, Job.shell("true")), 0);
  }

  public static void aNodeChecksTheContainerToken(Site site) throws Exception {
    Master master = site.master();
    Container container = master.obtain();
    Token genuine = container.getContainerToken();

    container.setContainerToken(forged(genuine));
    Expect.refusal(InvalidToken.class, () -> master.start(container, Job.shell("true")));
    container.setContainerToken(genuine);
    master.expectExit(master.start(container, Job.shell("true")), 0);
  }

  public static void aContainerTokenWorksOnce(Site site) throws Exception {
    Master master = site.master();
    Container running = master.start("sleep 600");
    Expect.refusal(YarnException.class, () -> master.start(running, Job.shell("true")));

    Container ended = master.start("true");
    master.expectExit(ended, 0);
    Expect.refusal(YarnException.class, () -> master.start(ended, Job.shell("true")));
  }

  static byte[] bytes(ByteBuffer buffer) {
    byte[] copy = new byte[buffer.remaining()];
    buffer.duplicate().get(copy);
    return copy;
  }

  private static Token forged(Token token) {
    return Token.newInstance(bytes(token.getIdentifier()), token.getKind(), flipped(bytes(token.getPassword())),
        token.getService());
  }

  private static byte[] flipped(byte[] password) {
    byte[] wrong = password.clone();
    wrong[0] ^= 1;
    return wrong;
  }
}
