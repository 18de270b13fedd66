import java.net.InetSocketAddress;
import java.security.PrivilegedExceptionAction;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.security.token.Token;
import org.apache.hadoop.yarn.api.ApplicationMasterProtocol;
import org.apache.hadoop.yarn.api.protocolrecords.AllocateRequest;
import org.apache.hadoop.yarn.api.protocolrecords.AllocateResponse;
import org.apache.hadoop.yarn.api.protocolrecords.FinishApplicationMasterRequest;
import org.apache.hadoop.yarn.api.protocolrecords.RegisterApplicationMasterRequest;
import org.apache.hadoop.yarn.api.protocolrecords.RegisterApplicationMasterResponse;
import org.apache.hadoop.yarn.api.records.Container;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.api.records.ContainerLaunchContext;
import org.apache.hadoop.yarn.api.records.ContainerStatus;
import org.apache.hadoop.yarn.api.records.FinalApplicationStatus;
import org.apache.hadoop.yarn.api.records.NodeReport;
import org.apache.hadoop.yarn.api.records.Priority;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.api.records.ResourceRequest;
import org.apache.hadoop.yarn.api.records.UpdatedContainer;
import org.apache.hadoop.yarn.client.ClientRMProxy;
import org.apache.hadoop.yarn.client.api.NMClient;
import org.apache.hadoop.yarn.client.api.NMTokenCache;
import org.apache.hadoop.yarn.util.ConverterUtils;

/**
 * An application master on the bare protocol, which can break rules that AMRMClient keeps. It
 * remembers all that the ResourceManager has told it.
 */
final class Master {
  static final Priority PRIORITY = Priority.newInstance(3);
  static final int RPC_PORT = 7077;
  static final float PROGRESS = 0.25f;

  final Job job;
  final List<Container> grants = new ArrayList<>();
  final Map<ContainerId, ContainerStatus> exits = new HashMap<>();
  final List<NodeReport> nodeChanges = new ArrayList<>();
  final List<UpdatedContainer> updates = new ArrayList<>();
  final NMTokenCache nodeTokens = new NMTokenCache();
  /** The newest AMRM token. Like AMRMClient, a master keeps its connection when one arrives. */
  Token<?> token;
  RegisterApplicationMasterResponse registration;
  int responseId;

  private ApplicationMasterProtocol manager;

  Master(Job job, Token<?> token) throws Exception {
    this.job = job;
    connect(token, job.site.conf);
  }

  /** A user who holds this token, or none for null. Hadoop shares no connections between two of them. */
  static UserGroupInformation holder(Token<?> token) {
    UserGroupInformation user = UserGroupInformation.createRemoteUser("master");
    if (token != null) {
      user.addToken(token);
    }
    return user;
  }

  static ResourceRequest anywhere(int count, int memoryMiB) {
    return at(ResourceRequest.ANY, count, memoryMiB, true);
  }

  static ResourceRequest at(String place, int count, int memoryMiB, boolean relaxed) {
    return ResourceRequest.newInstance(PRIORITY, place, Resource.newInstance(memoryMiB, 1), count, relaxed);
  }

  void connect(Token<?> with, Configuration conf) throws Exception {
    token = with;
    PrivilegedExceptionAction<ApplicationMasterProtocol> dial =
        () -> ClientRMProxy.createRMProxy(conf, ApplicationMasterProtocol.class);
    manager = holder(with).doAs(dial);
  }

  void register() throws Exception {
    register("");
  }

  void register(String trackingUrl) throws Exception {
    registration = manager.registerApplicationMaster(
        RegisterApplicationMasterRequest.newInstance("127.0.0.1", RPC_PORT, trackingUrl));
    registration.getNMTokensFromPreviousAttempts()
        .forEach(t -> nodeTokens.setToken(t.getNodeId().toString(), t.getToken()));
  }

  void finish(FinalApplicationStatus status, String diagnostics) throws Exception {
    FinishApplicationMasterRequest request = FinishApplicationMasterRequest.newInstance(status, diagnostics, "");
    Expect.eventually("the AM to be unregistered", () -> manager.finishApplicationMaster(request).getIsUnregistered());
    job.endMaster();
  }

  AllocateResponse allocate(AllocateRequest.AllocateRequestBuilder request) throws Exception {
    AllocateResponse response = manager.allocate(request.responseId(responseId).progress(PROGRESS).build());
    responseId = response.getResponseId();
    grants.addAll(response.getAllocatedContainers());
    updates.addAll(response.getUpdatedContainers());
    nodeChanges.addAll(response.getUpdatedNodes());
    response.getCompletedContainersStatuses().forEach(status -> exits.put(status.getContainerId(), status));
    response.getNMTokens().forEach(t -> nodeTokens.setToken(t.getNodeId().toString(), t.getToken()));
    if (response.getAMRMToken() != null) {
      token = ConverterUtils.convertFromYarn(response.getAMRMToken(), (InetSocketAddress) null);
    }
    return response;
  }

  /** With no asks, it is a heartbeat. */
  AllocateResponse ask(ResourceRequest... asks) throws Exception {
    return allocate(AllocateRequest.newBuilder().askList(List.of(asks)));
  }

  void release(List<Container> containers) throws Exception {
    allocate(AllocateRequest.newBuilder().releaseList(containers.stream().map(Container::getId).toList()));
  }

  /** Sends heartbeats until something has happened. */
  void until(String what, Callable<Boolean> happened) throws Exception {
    Expect.eventually(what, () -> {
      if (happened.call()) {
        return true;
      }
      ask();
      return happened.call();
    });
  }

  /** Asks, and returns the next count grants. */
  List<Container> obtain(int count, ResourceRequest... asks) throws Exception {
    int before = grants.size();
    ask(asks);
    until(count + " grants", () -> grants.size() >= before + count);
    return List.copyOf(grants.subList(before, before + count));
  }

  Container obtain() throws Exception {
    return obtain(1, anywhere(1, 1024)).get(0);
  }

  /** Sees that nothing more is granted while every node sends several heartbeats. */
  void expectGrants(int total) throws Exception {
    for (int i = 0; i < 10; i++) {
      Thread.sleep(100);
      ask();
    }
    Expect.same("the number of grants", grants.size(), total);
  }

  /** A new client each time, since NMClient itself refuses to start a container twice. */
  NMClient nodes() {
    NMClient client = NMClient.createNMClient();
    client.setNMTokenCache(nodeTokens);
    client.cleanupRunningContainersOnStop(false);
    client.init(job.site.conf);
    client.start();
    return client;
  }

  Container start(Container container, ContainerLaunchContext launch) throws Exception {
    try (NMClient client = nodes()) {
      client.startContainer(container, launch);
    }
    return container;
  }

  Container start(String command) throws Exception {
    return start(obtain(), Job.shell(command));
  }

  ContainerStatus awaitExit(Container container) throws Exception {
    until(container.getId() + " to end", () -> exits.containsKey(container.getId()));
    return exits.get(container.getId());
  }

  /** Waits for a container to end with this status, and returns its diagnostics. */
  String expectExit(Container container, int want) throws Exception {
    ContainerStatus status = awaitExit(container);
    Expect.same("the exit status (" + status.getDiagnostics() + ")", status.getExitStatus(), want);
    return status.getDiagnostics();
  }
}
