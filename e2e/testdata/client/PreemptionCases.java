import java.util.HashSet;
import java.util.Set;
import org.apache.hadoop.yarn.api.records.Container;
import org.apache.hadoop.yarn.api.records.ContainerExitStatus;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.api.records.PreemptionContract;
import org.apache.hadoop.yarn.api.records.PreemptionMessage;

/** Two queues with half each of one node of 8 GB. */
final class PreemptionCases {
  private PreemptionCases() {}

  public static void noticeComesFirstAndTheMasterLives(Site site) throws Exception {
    Master greedy = site.master();
    for (Container worker : greedy.obtain(7, Master.anywhere(7, 1024))) {
      greedy.start(worker, Job.shell("sleep 600"));
    }
    Job owed = site.job().unmanaged();
    owed.submission.setQueue("adhoc");
    Master claimant = owed.submit().register();
    claimant.ask(Master.anywhere(4, 1024));

    Set<ContainerId> warned = new HashSet<>();
    Expect.eventually("four exits", () -> {
      PreemptionMessage notice = greedy.ask().getPreemptionMessage();
      if (notice != null) {
        PreemptionContract contract = notice.getContract();
        contract.getContainers().forEach(container -> warned.add(container.getId()));
        Expect.same("the amount", contract.getResourceRequest().get(0).getResourceRequest().getNumContainers(), contract.getContainers().size());
      }
      return greedy.exits.size() == 4;
    });
    Expect.same("those that had notice", warned, greedy.exits.keySet());
    greedy.exits.values().forEach(exit -> Expect.same("the status", exit.getExitStatus(), ContainerExitStatus.PREEMPTED));
    claimant.until("four grants", () -> claimant.grants.size() == 4);
    Expect.same("the attempts", greedy.job.attempts().size(), 1);
    Expect.eventually("the loss to be reported", () -> greedy.job.report().getApplicationResourceUsageReport().getPreemptedMemorySeconds() > 0
        && site.metrics().contains("bobbin_containers_preempted_total 4"));
    Expect.mentions(site.yarn("queue", "-status", "adhoc"), "Preemption : enabled");
  }
}
