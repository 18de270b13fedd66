import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Set;
import org.apache.hadoop.yarn.api.records.Container;
import org.apache.hadoop.yarn.api.records.ContainerExitStatus;
import org.apache.hadoop.yarn.api.records.NodeId;
import org.apache.hadoop.yarn.api.records.Priority;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.exceptions.YarnException;

/** yarn rmadmin. */
final class AdminCases {
  private static final String QUEUES = "capacity-scheduler.xml";
  private static final String ROOT = "yarn.scheduler.capacity.root.";

  private AdminCases() {}

  public static void refreshQueuesIsAllOrNothing(Site site) throws Exception {
    Job job = site.job().unmanaged();
    job.submission.setQueue("adhoc");
    Master master = job.submit().register();
    master.obtain(3, Master.anywhere(5, 1024));

    site.set(QUEUES, ROOT + "adhoc.capacity", "50");
    Expect.mentions(site.refusal("rmadmin", "-refreshQueues"), "nothing has changed", QUEUES);
    Expect.mentions(site.yarn("queue", "-status", "adhoc"), "Capacity : 25.00%");

    site.set(QUEUES, ROOT + "default.capacity", "50");
    site.yarn("rmadmin", "-refreshQueues");
    Expect.mentions(site.yarn("queue", "-status", "adhoc"), "Capacity : 50.00%");
    master.until("the rest of the ask", () -> master.grants.size() == 5);

    site.set(QUEUES, ROOT + "queues", "default");
    site.set(QUEUES, ROOT + "default.capacity", "100");
    Expect.mentions(site.refusal("rmadmin", "-refreshQueues"), "root.adhoc");
    Expect.mentions(site.metrics(), "bobbin_config_reloads_failed_total 2");
  }

  public static void refreshClusterMaxPriority(Site site) throws Exception {
    Job job = site.master().job;
    site.set("yarn-site.xml", YarnConfiguration.MAX_CLUSTER_LEVEL_APPLICATION_PRIORITY, "20");
    site.yarn("rmadmin", "-refreshClusterMaxPriority");
    Expect.same("the priority", site.client.updateApplicationPriority(job.id, Priority.newInstance(99)).getPriority(), 20);
  }

  public static void refreshNodesDecommissions(Site site) throws Exception {
    Master master = site.job().unmanaged().submit().register();
    Container container = master.start("sleep 600");
    NodeId node = container.getNodeId();
    Path excluded = site.dir.resolve("excluded");
    site.set("yarn-site.xml", YarnConfiguration.RM_NODES_EXCLUDE_FILE_PATH, excluded.toString());
    Expect.mentions(site.refusal("rmadmin", "-refreshNodes"), excluded, "does not exist");

    Files.writeString(excluded, node.getHost() + "\n");
    Expect.mentions(site.refusal("rmadmin", "-refreshNodes", "-g", 60, "-server"), "graceful");
    Expect.same("the running nodes", site.nodes().size(), 2);
    site.yarn("rmadmin", "-refreshNodes");
    master.expectExit(container, ContainerExitStatus.ABORTED);
    Expect.eventually("the NodeManager to stop", () -> !site.daemon(node).map(ProcessHandle::isAlive).orElse(false));
    Expect.mentions(site.yarn("node", "-list", "-states", "DECOMMISSIONED"), "Total Nodes:1", node);
    Expect.same("the count", site.client.getYarnClusterMetrics().getNumDecommissionedNodeManagers(), 1);
  }

  public static void updateNodeResource(Site site) throws Exception {
    site.yarn("rmadmin", "-updateNodeResource", site.node(1), 0, 0);
    site.yarn("rmadmin", "-updateNodeResource", site.node(2), 2048, 3);
    Expect.eventually("the new size", () -> site.yarn("node", "-status", site.node(2)).contains("Memory-Capacity : 2048MB"));
    Master master = site.job().unmanaged().submit().register();
    Expect.same("the node", master.obtain(2, Master.anywhere(9, 1024)).get(1).getNodeId(), site.node(2));
    master.expectGrants(2);
    Expect.mentions(site.refusal("rmadmin", "-updateNodeResource", "127.0.0.9:1", 2048, 3), "127.0.0.9:1");
    Expect.mentions(site.refusal("rmadmin", "-updateNodeResource", site.node(2), 1024, 1, 30), "overcommit timeout");
  }

  public static void whatIsOffIsRefusedByName(Site site) throws Exception {
    Expect.mentions(site.refusal("rmadmin", "-addToClusterNodeLabels", "gpu"), "yarn.node-labels.enabled");
    Expect.mentions(site.refusal("rmadmin", "-refreshNodesResources"), "refreshNodesResources");
    Job job = site.job();
    job.submission.setApplicationTags(Set.of("bobbin.lables=gpu"));
    Expect.mentions(Expect.refusal(YarnException.class, job::submit), "write bobbin.labels=gpu");
  }
}
