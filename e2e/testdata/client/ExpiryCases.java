import org.apache.hadoop.yarn.api.records.*;
import org.apache.hadoop.yarn.exceptions.YarnException;

/** For a cluster that gives up on silent masters, silent nodes and unstarted containers within seconds. */
final class ExpiryCases {
  private ExpiryCases() {}

  public static void aSilentMasterIsReplaced(Site site) throws Exception {
    Job job = site.master().job;
    job.register();
    Expect.same("the current attempt", job.report().getCurrentApplicationAttemptId(), job.attempt(2));
    Expect.mentions(site.client.getApplicationAttemptReport(job.attempt(1)).getDiagnostics(), "timed out");
  }

  public static void anUnstartedContainerIsTakenBackAndItsTokenExpires(Site site) throws Exception {
    Master master = site.master();
    Container late = master.obtain();
    master.expectExit(late, ContainerExitStatus.ABORTED);
    Expect.mentions(Expect.refusal(YarnException.class, () -> master.start(late, Job.shell("true"))), "expired");
    master.expectExit(master.start("true"), 0);
  }

  public static void aSilentNodeIsLostWithItsContainers(Site site) throws Exception {
    Master master = site.job().unmanaged().submit().register();
    Container container = master.start("echo >" + master.job.dir + "/up; sleep 600");
    master.job.output("up");
    site.crash(container.getNodeId());

    master.expectExit(container, ContainerExitStatus.ABORTED);
    master.until("news of the node", () -> master.nodeChanges.stream()
        .anyMatch(node -> node.getNodeId().equals(container.getNodeId()) && node.getNodeState() == NodeState.LOST));
    Expect.same("the running nodes", site.nodes().size(), 1);
    master.expectExit(master.start("true"), 0);
  }
}
