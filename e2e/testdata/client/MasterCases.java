import java.util.List;
import org.apache.hadoop.yarn.api.protocolrecords.AllocateRequest;
import org.apache.hadoop.yarn.api.protocolrecords.AllocateResponse;
import org.apache.hadoop.yarn.api.records.*;
import org.apache.hadoop.yarn.exceptions.*;

/** What an application master relies on from the ResourceManager. */
final class MasterCases {
  private MasterCases() {}

  public static void anApplicationRunsOnlyOnceItsMasterRegisters(Site site) throws Exception {
    Job job = site.job().submit();
    Master master = new Master(job, job.token());
    Expect.same("the state", job.report().getYarnApplicationState(), YarnApplicationState.ACCEPTED);
    Expect.refusal(ApplicationMasterNotRegisteredException.class, master::ask);

    master.register();
    ApplicationReport report = job.await(YarnApplicationState.RUNNING);
    Expect.same("the AM's port", report.getRpcPort(), Master.RPC_PORT);
    Expect.same("the final status", report.getFinalApplicationStatus(), FinalApplicationStatus.UNDEFINED);
    Expect.same("the maximum", master.registration.getMaximumResourceCapability().getMemorySize(), 4096L);
    Expect.refusal(InvalidApplicationMasterRequestException.class, master::register);
  }

  public static void reportsFollowTheMaster(Site site) throws Exception {
    Master master = site.master();
    Job job = master.job;
    Expect.same("the cluster's nodes", master.ask().getNumClusterNodes(), 2);
    master.obtain(2, Master.anywhere(2, 2048));
    Expect.eventually("the progress", () -> job.report().getProgress() == Master.PROGRESS);
    Expect.eventually("the usage",
        () -> job.report().getApplicationResourceUsageReport().getUsedResources().getMemorySize() == 5120);
    Expect.same("the containers", site.client.getContainers(job.attempt(1)).size(), 3);
  }

  public static void aMasterDecidesTheFinalStatus(Site site) throws Exception {
    Master master = site.master();
    master.finish(FinalApplicationStatus.FAILED, "no such table");
    ApplicationReport report = master.job.await(YarnApplicationState.FINISHED);
    Expect.same("the final status", report.getFinalApplicationStatus(), FinalApplicationStatus.FAILED);
    Expect.mentions(report.getDiagnostics(), "no such table");
    Expect.same("the attempts", master.job.attempts().size(), 1);
  }

  public static void anUnmanagedMasterRunsContainers(Site site) throws Exception {
    Master master = site.job().unmanaged().submit().register();
    master.expectExit(master.start("true"), 0);
    master.finish(FinalApplicationStatus.SUCCEEDED, "");
    master.job.await(YarnApplicationState.FINISHED);
  }

  public static void aMasterThatJustExitsHasFailedWhateverItsStatus(Site site) throws Exception {
    for (int status : List.of(0, 9)) {
      Job job = site.job().masterCommand("sleep 0.5; exit " + status).submit();
      Expect.mentions(job.await(YarnApplicationState.FAILED).getDiagnostics(), "exitCode: " + status);
      Expect.same("the attempts", job.attempts().size(), 2);
    }
  }

  public static void aSecondAttemptInheritsContainersOnRequest(Site site) throws Exception {
    Job job = site.job();
    job.submission.setKeepContainersAcrossApplicationAttempts(true);
    Container worker = job.submit().register().start("echo >" + job.dir + "/up; sleep 600");
    job.output("up");
    Expect.eventually("the container to run",
        () -> site.client.getContainerReport(worker.getId()).getContainerState() == ContainerState.RUNNING);
    site.client.failApplicationAttempt(job.attempt(1));

    Master second = job.register();
    Expect.that(second.registration.getContainersFromPreviousAttempts().stream()
        .anyMatch(kept -> kept.getId().equals(worker.getId())), "the worker was not handed over");
    try (var nodes = second.nodes()) {
      Expect.same("the worker's state", nodes.getContainerStatus(worker.getId(), worker.getNodeId()).getState(),
          ContainerState.RUNNING);
    }
  }

  public static void aRepeatedCallGetsTheSameAnswer(Site site) throws Exception {
    Master master = site.master();
    Container granted = master.obtain();
    master.responseId--;
    AllocateResponse again = master.ask(Master.anywhere(1, 1024));
    Expect.same("the repeated grants", again.getAllocatedContainers().stream().map(Container::getId).toList(),
        List.of(granted.getId()));
    master.expectGrants(2); // the same one twice: the repeated ask did not count

    master.responseId += 3;
    Expect.refusal(InvalidApplicationMasterRequestException.class, master::ask);
  }

  public static void aGrantEchoesItsAskRoundedUp(Site site) throws Exception {
    ResourceRequest ask = Master.anywhere(2, 1025);
    ask.setAllocationRequestId(77);
    Master master = site.master();
    for (Container granted : master.obtain(2, ask)) {
      Expect.same("the size", granted.getResource().getMemorySize(), 2048L);
      Expect.same("the priority", granted.getPriority(), Master.PRIORITY);
      Expect.same("the request ID", granted.getAllocationRequestId(), 77L);
    }
    master.expectGrants(2);
  }

  public static void releasedRoomGoesToAnAskUntilItIsWithdrawn(Site site) throws Exception {
    Master master = site.master();
    List<Container> all = master.obtain(11, Master.anywhere(30, 1024)); // the AM has the twelfth
    master.expectGrants(11);

    master.release(all.subList(0, 2));
    master.expectExit(all.get(0), ContainerExitStatus.ABORTED);
    master.until("two more grants", () -> master.grants.size() == 13);

    master.ask(Master.anywhere(0, 1024));
    master.release(all.subList(2, 6));
    master.awaitExit(all.get(5));
    master.expectGrants(13);
  }

  public static void aStrictAskStaysOnItsHost(Site site) throws Exception {
    for (NodeId wanted : List.of(site.node(1), site.node(2))) {
      for (Container granted : site.master().obtain(3, Master.at(wanted.getHost(), 3, 1024, true),
          Master.at("/default-rack", 3, 1024, false), Master.at(ResourceRequest.ANY, 3, 1024, false))) {
        Expect.same("the node", granted.getNodeId(), wanted);
      }
    }
  }

  public static void aBlacklistHoldsUntilItIsLifted(Site site) throws Exception {
    Master master = site.job().unmanaged().submit().register();
    List<String> shunned = List.of(site.node(1).getHost());
    master.allocate(AllocateRequest.newBuilder()
        .resourceBlacklistRequest(ResourceBlacklistRequest.newInstance(shunned, List.of())));
    for (Container granted : master.obtain(6, Master.anywhere(7, 1024))) {
      Expect.same("the node", granted.getNodeId(), site.node(2));
    }
    master.expectGrants(6);

    master.allocate(AllocateRequest.newBuilder()
        .resourceBlacklistRequest(ResourceBlacklistRequest.newInstance(List.of(), shunned)));
    master.until("the seventh grant", () -> master.grants.size() == 7);
    Expect.same("its node", master.grants.get(6).getNodeId(), site.node(1));
  }

  public static void anAskAboveTheMaximumIsRefused(Site site) throws Exception {
    Expect.refusal(InvalidResourceRequestException.class, site.job().masterSize(4097)::submit);
    Master master = site.master();
    Expect.refusal(InvalidResourceRequestException.class, () -> master.ask(Master.anywhere(1, 4097)));
    Expect.same("the largest grant", master.obtain(1, Master.anywhere(1, 4096)).get(0).getResource().getMemorySize(), 4096L);
  }
}
