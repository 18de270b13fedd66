import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.security.Credentials;
import org.apache.hadoop.security.token.Token;
import org.apache.hadoop.yarn.api.records.ApplicationAttemptId;
import org.apache.hadoop.yarn.api.records.ApplicationAttemptReport;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.ApplicationReport;
import org.apache.hadoop.yarn.api.records.ApplicationSubmissionContext;
import org.apache.hadoop.yarn.api.records.ContainerLaunchContext;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.api.records.YarnApplicationAttemptState;
import org.apache.hadoop.yarn.api.records.YarnApplicationState;
import org.apache.hadoop.yarn.security.AMRMTokenIdentifier;

/**
 * An application, as its submitter sees it. Its AM container leaves its environment and its tokens
 * in {@link #dir} and then idles, so that the case can play the AM with a {@link Master}.
 */
final class Job {
  final Site site;
  final ApplicationSubmissionContext submission;
  final ApplicationId id;
  final Path dir;
  boolean submitted;

  Job(Site site) throws Exception {
    this.site = site;
    submission = site.client.createApplication().getApplicationSubmissionContext();
    id = submission.getApplicationId();
    dir = Files.createTempDirectory(site.dir, "job");
    submission.setApplicationName("job " + id.getId());
    masterSize(1024);
    masterCommand(script("""
        env >"$0.env"
        cp "$HADOOP_TOKEN_FILE_LOCATION" "$0.part"
        mv "$0.part" "$0.tokens"
        until [ -e "$0.exit" ]; do sleep 0.1; done
        """, "master"));
  }

  /** A launch context for a command line, which the node's shell parses twice. */
  static ContainerLaunchContext shell(String command) {
    return ContainerLaunchContext.newInstance(Map.of(), Map.of(), List.of(command), null, null, null);
  }

  /** Saves a script, out of reach of that parsing, and returns the command that runs it. */
  String script(String text, String name) throws Exception {
    return "/bin/bash " + Files.writeString(dir.resolve(name), text);
  }

  Job masterSize(int memoryMiB) {
    submission.setResource(Resource.newInstance(memoryMiB, 1));
    return this;
  }

  Job masterCommand(String command) {
    submission.setAMContainerSpec(shell(command));
    return this;
  }

  Job attempts(int count) {
    submission.setMaxAppAttempts(count);
    return this;
  }

  Job unmanaged() {
    submission.setUnmanagedAM(true);
    return this;
  }

  Job submit() throws Exception {
    site.client.submitApplication(submission);
    submitted = true;
    return this;
  }

  void kill() throws Exception {
    site.client.killApplication(id);
  }

  ApplicationReport report() throws Exception {
    return site.client.getApplicationReport(id);
  }

  ApplicationAttemptId attempt(int number) {
    return ApplicationAttemptId.newInstance(id, number);
  }

  List<ApplicationAttemptReport> attempts() throws Exception {
    return site.client.getApplicationAttempts(id);
  }

  ApplicationReport await(YarnApplicationState state) throws Exception {
    Expect.eventually(id + " to be " + state, () -> report().getYarnApplicationState() == state);
    return report();
  }

  /** Waits for the next attempt to be launched, and returns its AMRM token. */
  Token<?> token() throws Exception {
    if (submission.getUnmanagedAM()) {
      Expect.eventually("the attempt to be launched", () -> attempts().stream()
          .anyMatch(attempt -> attempt.getYarnApplicationAttemptState() == YarnApplicationAttemptState.LAUNCHED));
      return site.client.getAMRMToken(id);
    }
    Path file = dir.resolve("master.tokens");
    Expect.eventually("the AM's container to start", () -> Files.exists(file));
    Credentials credentials = Credentials.readTokenStorageFile(file.toFile(), site.conf);
    Files.delete(file);
    return credentials.getAllTokens().stream()
        .filter(token -> token.getKind().equals(AMRMTokenIdentifier.KIND_NAME)).findAny().orElseThrow();
  }

  /** Becomes the master of the next attempt. */
  Master register() throws Exception {
    return register("");
  }

  /** The same, with the master's pages at a URL. */
  Master register(String trackingUrl) throws Exception {
    Master master = new Master(this, token());
    master.register(trackingUrl);
    await(YarnApplicationState.RUNNING);
    return master;
  }

  /** Lets the AM's container exit with 0. */
  void endMaster() throws Exception {
    Files.createFile(dir.resolve("master.exit"));
  }

  /** Waits for a container to write whole lines to a file in {@link #dir}, and returns them. */
  String output(String name) throws Exception {
    Path file = dir.resolve(name);
    Expect.eventually("a container to write " + name, () -> Files.exists(file) && Files.readString(file).endsWith("\n"));
    return Files.readString(file).strip();
  }
}
