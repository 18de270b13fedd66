import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.hadoop.util.ToolRunner;
import org.apache.hadoop.yarn.api.records.NodeId;
import org.apache.hadoop.yarn.api.records.NodeReport;
import org.apache.hadoop.yarn.api.records.NodeState;
import org.apache.hadoop.yarn.client.api.YarnClient;
import org.apache.hadoop.yarn.client.cli.ApplicationCLI;
import org.apache.hadoop.yarn.client.cli.NodeCLI;
import org.apache.hadoop.yarn.client.cli.QueueCLI;
import org.apache.hadoop.yarn.client.cli.YarnCLI;
import org.apache.hadoop.yarn.conf.YarnConfiguration;

/** A cluster that a Go test has started, as a client sees it. Node n lives at 127.0.0.n. */
final class Site implements AutoCloseable {
  final YarnConfiguration conf = new YarnConfiguration();
  final YarnClient client = YarnClient.createYarnClient();
  /** Where cases and their containers leave files for each other. */
  final Path dir;

  private final List<Long> nodePids;
  private final List<Job> jobs = new ArrayList<>();

  Site(String confDir, List<Long> nodePids) {
    this.nodePids = nodePids;
    dir = Path.of(confDir).getParent();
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

  /** Ends a node's daemon without a word, as a power cut would. */
  void crash(NodeId node) {
    int number = Integer.parseInt(node.getHost().substring("127.0.0.".length()));
    ProcessHandle.of(nodePids.get(number - 1)).orElseThrow().destroyForcibly();
  }

  /** Runs the code behind the yarn command, expects success, and returns what it printed. */
  String yarn(Object... words) throws Exception {
    String[] args = Arrays.stream(words).map(Object::toString).toArray(String[]::new);
    YarnCLI tool = switch (args[0]) {
      case "node" -> new NodeCLI();
      case "queue" -> new QueueCLI();
      default -> new ApplicationCLI();
    };
    ByteArrayOutputStream output = new ByteArrayOutputStream();
    PrintStream printer = new PrintStream(output, true, StandardCharsets.UTF_8);
    tool.setSysOutPrintStream(printer);
    tool.setSysErrPrintStream(printer);
    int status = ToolRunner.run(new YarnConfiguration(conf), tool,
        tool instanceof ApplicationCLI ? args : Arrays.copyOfRange(args, 1, args.length));
    tool.stop();
    String text = output.toString(StandardCharsets.UTF_8);
    Expect.that(status == 0, "yarn " + String.join(" ", args) + " ended with " + status + ":\n" + text);
    return text;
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
