import java.security.PrivilegedExceptionAction;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.hadoop.yarn.api.records.Priority;
import org.apache.hadoop.yarn.api.records.QueueConfigurations;
import org.apache.hadoop.yarn.api.records.QueueInfo;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.api.records.ResourceRequest;
import org.apache.hadoop.yarn.client.api.AMRMClient;
import org.apache.hadoop.yarn.client.api.AMRMClient.ContainerRequest;
import org.apache.hadoop.yarn.exceptions.InvalidLabelResourceRequestException;

/** Node labels, on three nodes with room for two containers each. */
final class LabelCases {
  private LabelCases() {}

  private static void label(Site site) throws Exception {
    site.yarn("rmadmin", "-addToClusterNodeLabels", "spot,od,gpu(exclusive=false)");
    site.yarn("rmadmin", "-replaceLabelsOnNode", "127.0.0.2=spot " + site.node(3) + "=od", "-failOnUnknownNodes");
  }

  public static void labelsAreReported(Site site) throws Exception {
    label(site);
    Expect.mentions(site.yarn("cluster", "-lnl"), "<spot:exclusivity=true>", "<gpu:exclusivity=false>");
    Expect.mentions(site.yarn("node", "-status", site.node(2)), "Node-Labels : spot");
    Expect.same("the nodes' labels", site.client.getNodeToLabels(), Map.of(site.node(2), Set.of("spot"), site.node(3), Set.of("od")));
    Expect.same("the label's nodes", site.client.getLabelsToNodes(Set.of("od")), Map.of("od", Set.of(site.node(3))));
    QueueInfo queue = site.client.getQueueInfo("default");
    Expect.same("the queue's labels", queue.getAccessibleNodeLabels(), Set.of("gpu", "spot", "od"));
    Expect.eventually("the queue's part of spot", () -> {
      QueueConfigurations part = site.client.getQueueInfo("default").getQueueConfigurations().get("spot");
      return part != null && part.getEffectiveMinCapacity().getMemorySize() == 2048;
    });

    Expect.mentions(site.refusal("rmadmin", "-replaceLabelsOnNode", "127.0.0.1=ssd"), "ssd");
    site.yarn("rmadmin", "-replaceLabelsOnNode", "127.0.0.2");
    Expect.same("the labelled nodes", site.client.getNodeToLabels().keySet(), Set.of(site.node(3)));
  }

  public static void aPreferenceGetsThroughAmrmClient(Site site) throws Exception {
    label(site);
    Job job = site.job().unmanaged().submit();
    List<String> hosts = new ArrayList<>();
    Master.holder(job.token()).doAs((PrivilegedExceptionAction<Void>) () -> {
      try (AMRMClient<ContainerRequest> client = AMRMClient.createAMRMClient()) {
        client.init(site.conf);
        client.start();
        client.registerApplicationMaster("127.0.0.1", 0, "");
        Resource size = Resource.newInstance(2048, 1);
        Expect.refusal(RuntimeException.class,
            () -> client.addContainerRequest(new ContainerRequest(size, null, null, Master.PRIORITY, true, "||spot||od")));
        for (int count = 1; count <= 3; count++) {
          int wanted = count;
          client.addContainerRequest(new ContainerRequest(size, null, null, Priority.newInstance(count), true, "|spot|od"));
          Expect.eventually("a grant", () -> {
            client.allocate(0).getAllocatedContainers().forEach(grant -> hosts.add(grant.getNodeId().getHost()));
            return hosts.size() == wanted;
          });
        }
      }
      return null;
    });
    Expect.same("the hosts, in order", hosts, List.of("127.0.0.1", "127.0.0.2", "127.0.0.3"));
  }

  public static void aTagLabelsTheWholeApplication(Site site) throws Exception {
    label(site);
    Job job = site.job();
    job.submission.setApplicationTags(Set.of("bobbin.labels=od||spot"));
    Master master = job.submit().register();
    Expect.same("the AM's labels", job.report().getAmNodeLabelExpression(), "od||spot");
    Expect.same("the first worker's node", master.obtain().getNodeId(), site.node(3));
    Expect.same("the second worker's node", master.obtain().getNodeId(), site.node(2));

    ResourceRequest unknown = Master.anywhere(1, 1024);
    unknown.setNodeLabelExpression("ssd");
    Expect.mentions(Expect.refusal(InvalidLabelResourceRequestException.class, () -> master.ask(unknown)), "ssd");
  }
}
