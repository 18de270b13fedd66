import java.nio.file.Files;
import java.nio.file.Path;

/** A Fair Scheduler's file, in which the queue etl is held to 2048 MB. */
final class FairCases {
  private FairCases() {}

  public static void theFileIsReloadedUnlessItIsBad(Site site) throws Exception {
    Path file = Path.of(site.conf.get("yarn.scheduler.fair.allocation.file"));
    String original = Files.readString(file);
    Job job = site.job().unmanaged();
    job.submission.setQueue("etl");
    Master master = job.submit().register();
    master.obtain(2, Master.anywhere(9, 1024));

    Files.writeString(file, original.replace("2048 mb", "plenty"));
    Expect.eventually("the refusal", () -> site.metrics().contains("\nbobbin_config_last_reload_failed 1"));
    master.expectGrants(2);

    Files.writeString(file, original.replace("2048", "4096"));
    master.until("two more grants", () -> master.grants.size() == 4);
    Expect.mentions(site.yarn("queue", "-status", "etl"), "FairScheduler", "root.etl", "4096");
    Expect.mentions(site.metrics(), "bobbin_config_reloads_failed_total 1");
  }
}
