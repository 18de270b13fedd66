import java.util.List;
import java.util.regex.Pattern;
import org.apache.hadoop.yarn.api.records.*;

/** For a cluster that grants containers of 512 MB. */
final class MemoryCases {
  /** The pattern with which Spark lifts the figures into its own message. */
  private static final Pattern SPARKS = Pattern.compile("[0-9.]+ [KMG]B of [0-9.]+ [KMG]B physical memory used");

  private MemoryCases() {}

  public static void onlyTheTreeThatOutgrowsItsContainerIsKilled(Site site) throws Exception {
    Master master = site.master();
    // tail holds all of its input until that ends. Neither of the two is over the limit by itself.
    String hold = master.job.script("""
        hold() { { head -c "$1" /dev/zero; echo >>"$0.$2"; sleep 600; } | tail -c "$1"; }
        hold "$@" & hold "$@" & wait
        """, "hold");
    List<Container> pair = master.obtain(2, Master.anywhere(2, 512));
    Container modest = master.start(pair.get(0), Job.shell(hold + " 50M modest"));
    master.job.output("hold.modest");

    String diagnostics = master.expectExit(master.start(pair.get(1), Job.shell(hold + " 300M greedy")),
        ContainerExitStatus.KILLED_EXCEEDED_PMEM);
    Expect.mentions(diagnostics, "beyond the 'PHYSICAL' memory limit", "of 512 MB physical memory used");
    Expect.that(SPARKS.matcher(diagnostics).find(), "Spark would find no figures in:\n" + diagnostics);
    try (var nodes = master.nodes()) {
      Expect.same("its neighbour's state", nodes.getContainerStatus(modest.getId(), modest.getNodeId()).getState(),
          ContainerState.RUNNING);
    }
  }
}
