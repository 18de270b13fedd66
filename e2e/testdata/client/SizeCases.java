import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.hadoop.yarn.api.protocolrecords.AllocateRequest;
import org.apache.hadoop.yarn.api.protocolrecords.AllocateResponse;
import org.apache.hadoop.yarn.api.records.Container;
import org.apache.hadoop.yarn.api.records.ContainerExitStatus;
import org.apache.hadoop.yarn.api.records.ContainerUpdateType;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.api.records.UpdateContainerError;
import org.apache.hadoop.yarn.api.records.UpdateContainerRequest;
import org.apache.hadoop.yarn.api.records.UpdatedContainer;
import org.apache.hadoop.yarn.client.api.NMClient;

/** Changing a container's size, and charging it part of a core, on one node of 4096 MB and 2 vcores. */
final class SizeCases {
  private SizeCases() {}

  private static AllocateResponse update(Master master, Container container, ContainerUpdateType type, int memoryMiB) throws Exception {
    return master.allocate(AllocateRequest.newBuilder().updateRequests(List.of(UpdateContainerRequest.newInstance(
        container.getVersion(), container.getId(), type, Resource.newInstance(memoryMiB, 1), null))));
  }

  private static Container resize(Master master, Container container, ContainerUpdateType type, int memoryMiB) throws Exception {
    int before = master.updates.size();
    Expect.same("the errors", update(master, container, type, memoryMiB).getUpdateErrors(), List.of());
    master.until("the update", () -> master.updates.size() > before);
    UpdatedContainer updated = master.updates.get(before);
    Expect.same("the type", updated.getUpdateType(), type);
    Expect.same("the version", updated.getContainer().getVersion(), container.getVersion() + 1);
    Expect.same("the memory", updated.getContainer().getResource().getMemorySize(), (long) memoryMiB);
    return updated.getContainer();
  }

  public static void theMemoryLimitFollowsTheSize(Site site) throws Exception {
    Job job = site.job().unmanaged().submit();
    Master master = job.register();
    Container first = master.start(master.obtain(1, Master.anywhere(1, 64)).get(0), Job.shell(job.script("""
        until [ -e "$0.grow" ]; do sleep 0.1; done
        held=$(head -c 100000000 /dev/zero | tr '\\0' x)
        echo ${#held} >"$0.grown"
        while :; do sleep 1; done
        """, "worker")));
    Container grown = resize(master, first, ContainerUpdateType.INCREASE_RESOURCE, 2048);
    try (NMClient node = master.nodes()) {
      node.updateContainerResource(grown);
      Expect.same("the size on the node", node.getContainerStatus(grown.getId(), grown.getNodeId()).getCapability(), grown.getResource());
    }
    Files.createFile(job.dir.resolve("worker.grow"));
    job.output("worker.grown");
    master.expectGrants(1);
    Expect.same("the exits", master.exits, Map.of());

    UpdateContainerError stale = update(master, first, ContainerUpdateType.DECREASE_RESOURCE, 128).getUpdateErrors().get(0);
    Expect.mentions(stale.getReason(), "INCORRECT_CONTAINER_VERSION");
    Expect.same("the current version", stale.getCurrentContainerVersion(), 1);
    resize(master, grown, ContainerUpdateType.DECREASE_RESOURCE, 64);
    Expect.mentions(master.expectExit(first, ContainerExitStatus.KILLED_EXCEEDED_PMEM), "of 64 MB physical memory used");
  }

  public static void aTagChargesPartOfACore(Site site) throws Exception {
    Job job = site.job();
    job.submission.setApplicationTags(Set.of("bobbin.cpu=0.25"));
    Master master = job.submit().register();
    Container worker = master.obtain(4, Master.anywhere(9, 128)).get(0);
    master.expectGrants(4);
    Expect.same("the vcores on the wire", worker.getResource().getVirtualCores(), 1);
    master.expectExit(master.start(worker, Job.shell("true")), 0);
  }
}
