import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.apache.hadoop.yarn.api.records.*;
import org.apache.hadoop.yarn.client.api.NMClient;

/** What an application relies on from a node. */
final class ContainerCases {
  private ContainerCases() {}

  public static void aMasterIsToldWhereItRuns(Site site) throws Exception {
    Job job = site.master().job;
    Expect.mentions("\n" + job.output("master.env"), "\nCONTAINER_ID=" + ContainerId.newContainerId(job.attempt(1), 1),
        "\nNM_HOST=127.0.0.", "\nNM_PORT=", "\nNM_HTTP_PORT=", "\nLOCAL_DIRS=/", "\nLOG_DIRS=/",
        "\nUSER=" + job.report().getUser(), "\nAPP_SUBMIT_TIME_ENV=", "\nAPPLICATION_WEB_PROXY_BASE=/proxy/" + job.id);
  }

  public static void placeholdersAndVariablesAreExpanded(Site site) throws Exception {
    Master master = site.master();
    String report = master.job.script("printf '%s\\n' \"$JARS\" \"$PWD\" \"$LOG_DIRS\" \"$@\" >\"$0.out\"", "report");
    ContainerLaunchContext launch = Job.shell(report + " <LOG_DIR> {{CONTAINER_ID}}");
    launch.setEnvironment(Map.of("JARS", "{{PWD}}<CPS>$LIBRARY", "LIBRARY", "my lib"));
    Container container = master.start(master.obtain(), launch);
    master.expectExit(container, 0);

    List<String> lines = master.job.output("report.out").lines().toList();
    Expect.same("JARS", lines.get(0), lines.get(1) + ":my lib");
    Expect.same("<LOG_DIR>", lines.get(3), lines.get(2));
    Expect.same("{{CONTAINER_ID}}", lines.get(4), container.getId().toString());
  }

  public static void aFailureCarriesItsStatusAndStderr(Site site) throws Exception {
    Master master = site.master();
    Expect.mentions(master.expectExit(master.start("echo out of luck ><LOG_DIR>/stderr; exit 42"), 42), "out of luck");
  }

  public static void aMasterStopsItsContainer(Site site) throws Exception {
    Master master = site.master();
    Container container = master.obtain();
    try (NMClient nodes = master.nodes()) {
      nodes.startContainer(container, Job.shell("echo >" + master.job.dir + "/up; sleep 600"));
      master.job.output("up");
      Expect.same("the state", nodes.getContainerStatus(container.getId(), container.getNodeId()).getState(),
          ContainerState.RUNNING);
      nodes.stopContainer(container.getId(), container.getNodeId());
    }
    master.expectExit(container, ContainerExitStatus.KILLED_BY_APPMASTER);
  }

  public static void aKillReachesChildrenThatIgnoreIt(Site site) throws Exception {
    Master master = site.master();
    master.start(master.job.script("trap '' TERM; sleep 600 & echo $! >\"$0.child\"; wait", "stubborn"));
    Path cwd = Path.of("/proc", master.job.output("stubborn.child"), "cwd"); // a zombie has none
    Expect.that(Files.exists(cwd), "the child does not run");
    master.job.kill();
    Expect.same("the final status", master.job.report().getFinalApplicationStatus(), FinalApplicationStatus.KILLED);
    Expect.eventually("the child to be gone", () -> !isLink(cwd));
  }

  public static void filesAndArchivesAreLocalized(Site site) throws Exception {
    Master master = site.master();
    Path dir = master.job.dir;
    Path text = Files.writeString(dir.resolve("two words.txt"), "from a file\n");
    Path zip = zip(dir.resolve("data.zip"), "nested/entry.txt", "from a zip\n");
    master.job.script("#!/bin/sh\necho from a tarball\n", "greet");
    Expect.that(dir.resolve("greet").toFile().setExecutable(true), "chmod failed");
    Expect.same("tar's status", new ProcessBuilder("tar", "-czf", "tools.tgz", "greet").directory(dir.toFile()).start().waitFor(), 0);

    ContainerLaunchContext launch = Job.shell("{ cat conf/text data/nested/entry.txt && tools/greet; } >" + dir + "/seen");
    launch.setLocalResources(Map.of(
        "conf/text", resource(text, LocalResourceType.FILE, LocalResourceVisibility.PRIVATE),
        "data", resource(zip, LocalResourceType.ARCHIVE, LocalResourceVisibility.APPLICATION),
        "tools", resource(dir.resolve("tools.tgz"), LocalResourceType.ARCHIVE, LocalResourceVisibility.PRIVATE)));
    master.expectExit(master.start(master.obtain(), launch), 0);
    Expect.same("what it saw", master.job.output("seen"), "from a file\nfrom a zip\nfrom a tarball");
  }

  public static void aFileThatChangedSinceSubmissionIsRefused(Site site) throws Exception {
    Master master = site.master();
    Path file = Files.writeString(master.job.dir.resolve("app.jar"), "rebuilt");
    LocalResource older = resource(file, LocalResourceType.FILE, LocalResourceVisibility.APPLICATION);
    older.setTimestamp(older.getTimestamp() - 60_000);
    Expect.mentions(failToLocalize(master, older), "app.jar");
  }

  public static void anArchiveStaysInsideItsFolder(Site site) throws Exception {
    Master master = site.master();
    Path zip = zip(master.job.dir.resolve("climber.zip"), "../../escaped.txt", "outside");
    Expect.mentions(failToLocalize(master, resource(zip, LocalResourceType.ARCHIVE, LocalResourceVisibility.APPLICATION)),
        "escaped.txt");
    try (Stream<Path> files = Files.walk(site.dir)) {
      Expect.same("what escaped", files.filter(file -> file.endsWith("escaped.txt")).toList(), List.of());
    }
  }

  private static String failToLocalize(Master master, LocalResource resource) throws Exception {
    ContainerLaunchContext launch = Job.shell("true");
    launch.setLocalResources(Map.of("link", resource));
    return master.expectExit(master.start(master.obtain(), launch), ContainerExitStatus.INVALID);
  }

  private static LocalResource resource(Path file, LocalResourceType type, LocalResourceVisibility visibility)
      throws IOException {
    return LocalResource.newInstance(URL.fromURI(file.toUri()), type, visibility, Files.size(file),
        Files.getLastModifiedTime(file).toMillis());
  }

  private static Path zip(Path file, String entry, String text) throws IOException {
    try (ZipOutputStream out = new ZipOutputStream(Files.newOutputStream(file))) {
      out.putNextEntry(new ZipEntry(entry));
      out.write(text.getBytes(StandardCharsets.UTF_8));
    }
    return file;
  }

  /** Unlike Files.exists, this holds even after the node has removed the link's target. */
  private static boolean isLink(Path link) {
    try {
      Files.readSymbolicLink(link);
      return true;
    } catch (IOException gone) {
      return false;
    }
  }
}
