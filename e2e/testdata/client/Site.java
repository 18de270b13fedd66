import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.util.Tool;
import org.apache.hadoop.util.ToolRunner;
import org.apache.hadoop.yarn.api.records.NodeId;
import org.apache.hadoop.yarn.api.records.NodeReport;
import org.apache.hadoop.yarn.api.records.NodeState;
import org.apache.hadoop.yarn.client.api.YarnClient;
import org.apache.hadoop.yarn.client.cli.ApplicationCLI;
import org.apache.hadoop.yarn.client.cli.ClusterCLI;
import org.apache.hadoop.yarn.client.cli.NodeAttributesCLI;
import org.apache.hadoop.yarn.client.cli.NodeCLI;
import org.apache.hadoop.yarn.client.cli.QueueCLI;
import org.apache.hadoop.yarn.client.cli.RMAdminCLI;
import org.apache.hadoop.yarn.client.cli.YarnCLI;
import org.apache.hadoop.yarn.conf.YarnConfiguration;

/** A cluster that a Go test has started, as a client sees it. Node n lives at 127.0.0.n. */
final class Site implements AutoCloseable {
  final YarnConfiguration conf = new YarnConfiguration();
  final YarnClient client = YarnClient.createYarnClient();
  /** Where cases and their containers leave files for each other. */
  final Path dir;
  final Path confDir;

  private final List<Long> nodePids;
  private final List<Job> jobs = new ArrayList<>();

  Site(String confDir, List<Long> nodePids) {
    this.nodePids = nodePids;
    this.confDir = Path.of(confDir);
    dir = this.confDir.getParent();
    for (String file : List.of("core-site.xml", "yarn-site.xml")) {
      conf.addResource(new org.apache.hadoop.fs.Path(confDir, file));
    }
    conf.setLong(YarnConfiguration.YARN_CLIENT_APPLICATION_CLIENT_PROTOCOL_POLL_INTERVAL_MS, 25);
    client.init(conf);
    client.start();
  }

  /** Draws an application ID, and submits nothing yet. */
  Job job() throws Exception {
    Job job = new Job(this);
    jobs.add(job);
    return job;
  }

  /** Submits an application with the defaults, and registers as its master. */
  Master master() throws Exception {
    return job().submit().register();
  }

  List<NodeReport> nodes() throws Exception {
    return client.getNodeReports(NodeState.RUNNING);
  }

  NodeId node(int number) throws Exception {
    return nodes().stream().map(NodeReport::getNodeId)
        .filter(id -> id.getHost().equals("127.0.0." + number)).findAny().orElseThrow();
  }

  Optional<ProcessHandle> daemon(NodeId node) {
    int number = Integer.parseInt(node.getHost().substring("127.0.0.".length()));
    return ProcessHandle.of(nodePids.get(number - 1));
  }

  /** Ends a node's daemon without a word, as a power cut would. */
  void crash(NodeId node) {
    daemon(node).orElseThrow().destroyForcibly();
  }

  /** Edits one of the ResourceManager's files. */
  void set(String file, String key, String value) throws IOException {
    Configuration settings = new Configuration(false);
    settings.addResource(new org.apache.hadoop.fs.Path(confDir.toString(), file));
    settings.set(key, value);
    try (OutputStream out = Files.newOutputStream(confDir.resolve(file))) {
      settings.writeXml(out);
    }
  }

  String metrics() throws IOException {
    try (InputStream in = URI.create("http://" + conf.get(YarnConfiguration.RM_WEBAPP_ADDRESS) + "/metrics").toURL().openStream()) {
      return new String(in.readAllBytes(), StandardCharsets.UTF_8);
    }
  }

  /** Runs the code behind the yarn command, expects success, and returns what it printed. */
  String yarn(Object... words) throws Exception {
    return command(true, words);
  }

  /** The same, for a command that must fail. */
  String refusal(Object... words) throws Exception {
    return command(false, words);
  }

  private String command(boolean succeeds, Object... words) throws Exception {
    String[] args = Arrays.stream(words).map(Object::toString).toArray(String[]::new);
    ByteArrayOutputStream output = new ByteArrayOutputStream();
    int status = Output.catching(output, () -> run(args));
    String text = output.toString(StandardCharsets.UTF_8);
    Expect.that((status == 0) == succeeds, "yarn " + String.join(" ", args) + " ended with " + status + ":\n" + text);
    return text;
  }

  private int run(String[] args) throws Exception {
    Tool tool = switch (args[0]) {
      case "rmadmin" -> new RMAdminCLI();
      case "nodeattributes" -> new NodeAttributesCLI();
      case "cluster" -> new ClusterCLI();
      case "node" -> new NodeCLI();
      case "queue" -> new QueueCLI();
      default -> new ApplicationCLI();
    };
    if (tool instanceof YarnCLI cli) {
      cli.setSysOutPrintStream(System.out);
      cli.setSysErrPrintStream(System.err);
    }
    int status = ToolRunner.run(new YarnConfiguration(conf), tool,
        tool instanceof ApplicationCLI ? args : Arrays.copyOfRange(args, 1, args.length));
    if (tool instanceof YarnCLI cli) {
      cli.stop();
    }
    return status;
  }

  /** Kills what the case submitted, after which no node may hold anything. */
  void expectAllRoomBack() throws Exception {
    for (Job job : jobs) {
      if (job.submitted) {
        job.kill();
      }
    }
    Expect.eventually("the nodes to be empty",
        () -> nodes().stream().allMatch(node -> node.getUsed().getMemorySize() == 0));
  }

  @Override
  public void close() throws IOException {
    client.close();
  }
}
