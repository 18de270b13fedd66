import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.hadoop.yarn.api.protocolrecords.GetNewApplicationResponse;
import org.apache.hadoop.yarn.api.records.*;
import org.apache.hadoop.yarn.exceptions.*;

/** What a submitter relies on. */
final class ClientCases {
  private ClientCases() {}

  public static void newApplicationsGetRisingIdsAndTheMaximum(Site site) throws Exception {
    GetNewApplicationResponse first = site.client.createApplication().getNewApplicationResponse();
    Expect.same("the maximum", first.getMaximumResourceCapability().getMemorySize(), 4096L);
    Expect.same("the next ID", site.job().id.getId(), first.getApplicationId().getId() + 1);
  }

  public static void nodesAreReported(Site site) throws Exception {
    Expect.same("the number of nodes", site.client.getYarnClusterMetrics().getNumNodeManagers(), 2);
    for (NodeReport node : site.nodes()) {
      Expect.same("the node's size", node.getCapability(), Resource.newInstance(6144, 8));
      Expect.same("the node's rack", node.getRackName(), "/default-rack");
      Expect.mentions(node.getHttpAddress(), node.getNodeId().getHost() + ":");
    }
    Expect.same("the lost nodes", site.client.getNodeReports(NodeState.LOST), List.of());
  }

  public static void queuesAreReported(Site site) throws Exception {
    Expect.same("the capacities", site.client.getRootQueueInfos().stream().map(QueueInfo::getCapacity).sorted().toList(),
        List.of(0.25f, 0.75f));
    Expect.same("the state", site.client.getQueueInfo("adhoc").getQueueState(), QueueState.RUNNING);
    Expect.same("an unknown queue", site.client.getQueueInfo("missing"), null);
  }

  public static void anUnknownApplicationIsNotFound(Site site) throws Exception {
    Job unsubmitted = site.job();
    Expect.refusal(ApplicationNotFoundException.class, unsubmitted::report);
    Expect.refusal(ApplicationNotFoundException.class, unsubmitted::kill);
  }

  public static void aRepeatedSubmissionChangesNothing(Site site) throws Exception {
    Job job = site.job().submit().submit();
    job.register();
    job.submit();
    Expect.same("the attempts", job.attempts().size(), 1);
    Expect.same("the applications", site.client.getApplications().size(), 1);
  }

  public static void anUnknownQueueIsNamed(Site site) throws Exception {
    Job job = site.job();
    job.submission.setQueue("missing");
    Expect.mentions(Expect.refusal(YarnException.class, job::submit), "missing");
  }

  public static void listingsAreFiltered(Site site) throws Exception {
    Job tagged = site.job();
    tagged.submission.setApplicationType("SPARK");
    tagged.submission.setApplicationTags(Set.of("Nightly-ETL"));
    tagged.submit();
    Job killed = site.job().submit();
    killed.kill();

    Expect.same("the tags", tagged.report().getApplicationTags(), Set.of("nightly-etl"));
    Expect.same("by type", ids(site.client.getApplications(Set.of("spark"))), List.of(tagged.id));
    Expect.same("by tag", ids(site.client.getApplications(null, null, Set.of("nightly-etl"))), List.of(tagged.id));
    Expect.same("by state", ids(site.client.getApplications(EnumSet.of(YarnApplicationState.KILLED))), List.of(killed.id));
  }

  public static void anApplicationIsKilledAtTheEndOfItsLifetime(Site site) throws Exception {
    Job job = site.job();
    job.submission.setApplicationTimeouts(Map.of(ApplicationTimeoutType.LIFETIME, 2L));
    Expect.mentions(job.submit().await(YarnApplicationState.KILLED).getDiagnostics(), "lifetime");
  }

  private static List<ApplicationId> ids(List<ApplicationReport> reports) {
    return reports.stream().map(ApplicationReport::getApplicationId).toList();
  }
}
