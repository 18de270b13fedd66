import org.apache.hadoop.yarn.api.records.*;

/** The stock yarn command. */
final class CommandCases {
  private CommandCases() {}

  public static void applicationListAndStatus(Site site) throws Exception {
    Job job = site.master().job;
    Expect.mentions(site.yarn("application", "-list"), "):1\n", job.id, "job 1", "RUNNING");
    Expect.mentions(site.yarn("application", "-list", "-appStates", "FAILED"), "):0\n");
    String status = site.yarn("application", "-status", job.id);
    Expect.mentions(status, "Application-Name : job 1", "State : RUNNING", "Final-State : UNDEFINED",
        "RPC Port : " + Master.RPC_PORT, "Unmanaged Application : false", "ExpiryTime : UNLIMITED");
    expectNoNull(status);
  }

  public static void applicationKill(Site site) throws Exception {
    Job job = site.master().job;
    site.yarn("application", "-kill", job.id);
    Expect.mentions(site.yarn("application", "-status", job.id), "State : KILLED", "Final-State : KILLED");
    Expect.mentions(site.yarn("application", "-kill", job.id), "has already finished");
  }

  public static void applicationUpdatePriority(Site site) throws Exception {
    Master master = site.master();
    Expect.mentions(site.yarn("application", "-appId", master.job.id, "-updatePriority", 7), "Successfully updated");
    Expect.mentions(site.yarn("application", "-status", master.job.id), "Application Priority : 7");
    Expect.same("the priority that the AM hears", master.ask().getApplicationPriority().getPriority(), 7);
    Expect.mentions(site.yarn("application", "-appId", master.job.id, "-updatePriority", 99), "cluster max priority");
  }

  public static void applicationUpdateLifetime(Site site) throws Exception {
    Job job = site.master().job;
    Expect.mentions(site.yarn("application", "-appId", job.id, "-updateLifetime", 3600), "Successfully updated");
    long left = job.report().getApplicationTimeouts().get(ApplicationTimeoutType.LIFETIME).getRemainingTime();
    Expect.that(left > 0 && left <= 3600, left + " seconds are left, want up to 3600");
    site.yarn("application", "-appId", job.id, "-updateLifetime", 4);
    job.await(YarnApplicationState.KILLED);
  }

  public static void applicationChangeQueue(Site site) throws Exception {
    Master master = site.master();
    Expect.mentions(site.yarn("application", "-appId", master.job.id, "-changeQueue", "adhoc"), "Successfully");
    Expect.mentions(master.job.report().getQueue(), "adhoc");
    Expect.eventually("the usage to move", () -> site.client.getQueueInfo("default").getCurrentCapacity() == 0
        && site.client.getQueueInfo("adhoc").getCurrentCapacity() > 0);
    master.expectExit(master.start("true"), 0);
  }

  public static void applicationattemptListStatusAndFail(Site site) throws Exception {
    Job job = site.master().job;
    String status = site.yarn("applicationattempt", "-status", job.attempt(1));
    Expect.mentions(status, "State : RUNNING", "AMContainer : " + ContainerId.newContainerId(job.attempt(1), 1));
    expectNoNull(status);

    site.yarn("applicationattempt", "-fail", job.attempt(1));
    job.register();
    Expect.mentions(site.yarn("applicationattempt", "-list", job.id), "attempts :2", job.attempt(1), "FAILED",
        job.attempt(2), "RUNNING");
  }

  public static void containerListStatusAndSignal(Site site) throws Exception {
    Master master = site.master();
    Job job = master.job;
    Container container = master.start("exec " + job.script("""
        trap 'echo >"$0.dumped"' QUIT
        trap 'exit 33' TERM
        echo >"$0.up"
        while :; do sleep 0.1; done
        """, "worker"));
    job.output("worker.up");
    Expect.mentions(site.yarn("container", "-list", job.attempt(1)), "containers :2", container.getId());
    String status = site.yarn("container", "-status", container.getId());
    Expect.mentions(status, "State : RUNNING", "Host : " + container.getNodeId(), container.getNodeHttpAddress());

    site.yarn("container", "-signal", container.getId(), "OUTPUT_THREAD_DUMP");
    job.output("worker.dumped");
    site.yarn("container", "-signal", container.getId(), "GRACEFUL_SHUTDOWN");
    master.expectExit(container, 33);
  }

  public static void nodeListAndStatus(Site site) throws Exception {
    Container container = site.job().unmanaged().submit().register().start("sleep 600");
    Expect.mentions(site.yarn("node", "-list"), "Total Nodes:2", site.node(1), site.node(2), "RUNNING");
    Expect.mentions(site.yarn("node", "-list", "-all", "-showDetails"), "Configured Resources : <memory:6144, vCores:8>");
    Expect.eventually("the node's usage",
        () -> site.yarn("node", "-status", container.getNodeId()).contains("Memory-Used : 1024MB"));
    Expect.mentions(site.yarn("node", "-status", container.getNodeId()), "Rack : /default-rack", "Containers : 1",
        "Memory-Capacity : 6144MB", "CPU-Capacity : 8 vcores");
  }

  public static void queueListAndStatus(Site site) throws Exception {
    Expect.mentions(site.yarn("queue", "-status", "adhoc"), "Queue Name : adhoc", "State : RUNNING", "Capacity : 25.00%",
        "Maximum Capacity : 100.00%");
    Expect.mentions(site.yarn("queue", "-list", "all"), "root.adhoc", "root.default");
  }

  /** The command prints "null" for a field that the ResourceManager left out. */
  private static void expectNoNull(String output) {
    Expect.that(!output.contains(": null"), "a field is missing:\n" + output);
  }
}
