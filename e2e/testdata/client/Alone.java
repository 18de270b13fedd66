import java.util.List;
import org.apache.hadoop.yarn.api.records.Container;
import org.apache.hadoop.yarn.api.records.NodeReport;
import org.apache.hadoop.yarn.api.records.ResourceInformation;
import org.apache.hadoop.yarn.api.records.ResourceRequest;
import org.apache.hadoop.yarn.api.records.ResourceTypeInfo;
import org.apache.hadoop.yarn.client.api.NMClient;

/**
 * The cases that cannot share the driver's JVM. Hadoop keeps its resource types in static fields, and
 * yarn nodeattributes finds its cluster only on the class path.
 */
final class Alone {
  private Alone() {}

  public static void main(String[] args) throws Exception {
    try (Site site = new Site(System.getenv("HADOOP_CONF_DIR"), List.of())) {
      ownResourceType(site);
      nodeAttributes(site);
      site.expectAllRoomBack();
    }
  }

  /** The second node has 5 Gi of scratch. */
  private static void ownResourceType(Site site) throws Exception {
    Expect.same("the type", site.client.getResourceTypeInfo().get(2), ResourceTypeInfo.newInstance("scratch", "Mi"));
    Master master = site.job().unmanaged().submit().register();
    Expect.same("the most for a container", master.registration.getMaximumResourceCapability().getResourceValue("scratch"), 5120L);

    ResourceRequest ask = Master.anywhere(3, 1024);
    ask.getCapability().setResourceInformation("scratch", ResourceInformation.newInstance("scratch", "Gi", 2));
    Container worker = master.obtain(2, ask).get(0);
    master.expectGrants(2);
    Expect.same("the node", worker.getNodeId(), site.node(2));
    Expect.same("the grant", worker.getResource().getResourceValue("scratch"), 2048L);
    master.start(worker, Job.shell("sleep 600"));
    try (NMClient node = master.nodes()) {
      Expect.same("the size on the node", node.getContainerStatus(worker.getId(), worker.getNodeId()).getCapability(), worker.getResource());
    }

    site.yarn("rmadmin", "-updateNodeResource", site.node(2), "memory-mb=4Gi,vcores=8,scratch=6Gi");
    master.until("the third grant", () -> master.grants.size() == 3);
    site.yarn("rmadmin", "-updateNodeResource", site.node(2), 8192, 8);
    Expect.eventually("the node to keep its scratch", () -> site.nodes().stream().map(NodeReport::getCapability)
        .anyMatch(size -> size.getMemorySize() == 8192 && size.getResourceValue("scratch") == 6144));
  }

  private static void nodeAttributes(Site site) throws Exception {
    site.yarn("nodeattributes", "-add", "127.0.0.1:os=rocky9,ssd 127.0.0.2:os=debian");
    Expect.mentions(site.yarn("nodeattributes", "-list"), "rm.yarn.io/os", "rm.yarn.io/ssd");
    Expect.mentions(site.yarn("nodeattributes", "-attributestonodes", "-attributes", "os"), "rocky9", "debian");
    Expect.mentions(site.yarn("node", "-status", site.node(2)), "rm.yarn.io/os(STRING)=debian");
    site.yarn("nodeattributes", "-remove", "127.0.0.1:os");
    String left = site.yarn("nodeattributes", "-nodestoattributes", "-nodes", "127.0.0.1");
    Expect.that(left.contains("ssd") && !left.contains("/os"), "what is left is:\n" + left);
    Expect.mentions(site.refusal("nodeattributes", "-add", "127.0.0.9:ssd", "-failOnUnknownNodes"), "127.0.0.9");
  }
}
