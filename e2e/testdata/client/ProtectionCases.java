import java.io.IOException;
import java.security.PrivilegedExceptionAction;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.yarn.api.records.*;
import org.apache.hadoop.yarn.client.api.AMRMClient;
import org.apache.hadoop.yarn.client.api.AMRMClient.ContainerRequest;
import org.apache.hadoop.yarn.client.api.NMClient;
import org.apache.hadoop.yarn.client.api.NMTokenCache;

/** Run once for each value of hadoop.rpc.protection. */
final class ProtectionCases {
  private static final String KEY = "hadoop.rpc.protection";

  private ProtectionCases() {}

  public static void hadoopsMasterLibraryRunsAJob(Site site) throws Exception {
    Job job = site.job().submit();
    PrivilegedExceptionAction<Void> run = () -> {
      try (AMRMClient<ContainerRequest> manager = AMRMClient.createAMRMClient(); NMClient nodes = NMClient.createNMClient()) {
        NMTokenCache tokens = new NMTokenCache();
        manager.setNMTokenCache(tokens);
        nodes.setNMTokenCache(tokens);
        for (var service : List.of(manager, nodes)) {
          service.init(site.conf);
          service.start();
        }
        runOneContainer(manager, nodes);
      }
      return null;
    };
    Master.holder(job.token()).doAs(run);
    job.endMaster();
    Expect.same("the final status", job.await(YarnApplicationState.FINISHED).getFinalApplicationStatus(),
        FinalApplicationStatus.SUCCEEDED);
  }

  public static void aMessageLargerThanSaslsBufferArrivesWhole(Site site) throws Exception {
    Master master = site.master();
    ContainerLaunchContext launch = Job.shell("echo ${#ONE} ${#TWO} >" + master.job.dir + "/lengths");
    launch.setEnvironment(Map.of("ONE", "1".repeat(90_000), "TWO", "2".repeat(80_000)));
    master.expectExit(master.start(master.obtain(), launch), 0);
    Expect.same("the lengths", master.job.output("lengths"), "90000 80000");
  }

  public static void anotherProtectionIsRefused(Site site) throws Exception {
    Master master = site.master();
    Configuration other = new Configuration(site.conf);
    other.set(KEY, site.conf.get(KEY).equals("authentication") ? "privacy" : "authentication");
    master.connect(master.token, other);
    Expect.mentions(Expect.refusal(IOException.class, master::ask), "No common protection layer");
  }

  private static void runOneContainer(AMRMClient<ContainerRequest> manager, NMClient nodes) throws Exception {
    manager.registerApplicationMaster("127.0.0.1", Master.RPC_PORT, "");
    ContainerRequest request = new ContainerRequest(Resource.newInstance(1024, 1), null, null, Master.PRIORITY);
    manager.addContainerRequest(request);
    List<Container> grants = new ArrayList<>();
    Expect.eventually("a grant", () -> grants.addAll(manager.allocate(0).getAllocatedContainers()));
    manager.removeContainerRequest(request);

    nodes.startContainer(grants.get(0), Job.shell("exit 5"));
    List<ContainerStatus> exits = new ArrayList<>();
    Expect.eventually("an exit", () -> exits.addAll(manager.allocate(0.5f).getCompletedContainersStatuses()));
    Expect.same("the exit status", exits.get(0).getExitStatus(), 5);
    manager.unregisterApplicationMaster(FinalApplicationStatus.SUCCEEDED, "", "");
  }
}
