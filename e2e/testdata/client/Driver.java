import com.fasterxml.jackson.databind.ObjectMapper;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Executors;
import java.util.stream.Collectors;

/**
 * Lends Hadoop's client to the Go tests, so that they share one JVM. It prints its address, and
 * then answers each POST of an {@link Order} with 200 and the result, or 500 and a stack trace.
 */
final class Driver {
  /** What to do, and to the cluster with which configuration folder and node pids. */
  record Order(String verb, List<String> args, String conf, List<Long> nodes) {}

  private Driver() {}

  public static void main(String[] args) throws IOException {
    HttpServer server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.createContext("/", Driver::answer);
    server.setExecutor(Executors.newCachedThreadPool());
    server.start();
    System.out.println("127.0.0.1:" + server.getAddress().getPort());
  }

  private static void answer(HttpExchange exchange) throws IOException {
    StringWriter text = new StringWriter();
    int status = 200;
    try {
      text.write(carryOut(new ObjectMapper().readValue(exchange.getRequestBody(), Order.class)));
    } catch (Exception | AssertionError | LinkageError e) {
      status = 500;
      (e instanceof InvocationTargetException ? e.getCause() : e).printStackTrace(new PrintWriter(text));
    }
    exchange.sendResponseHeaders(status, 0);
    try (exchange) {
      exchange.getResponseBody().write(text.toString().getBytes(StandardCharsets.UTF_8));
    }
  }

  private static String carryOut(Order order) throws Exception {
    List<String> args = order.args();
    if (order.verb().equals("list")) {
      return cases(Class.forName(args.get(0)));
    }
    try (Site site = new Site(order.conf(), order.nodes())) {
      switch (order.verb()) {
        case "run":
          Class.forName(args.get(0)).getMethod(args.get(1), Site.class).invoke(null, site);
          site.expectAllRoomBack();
          return "";
        case "submit": // an AM of this many MiB
          return site.job().masterSize(Integer.parseInt(args.get(0))).attempts(1).submit().id.toString();
        case "ask": // a container of this many MiB, by a new unmanaged AM
          return site.job().unmanaged().submit().register()
              .ask(Master.anywhere(1, Integer.parseInt(args.get(0)))).toString();
        case "yarn":
          return site.yarn(args.toArray());
        default:
          throw new IllegalArgumentException("no such verb: " + order.verb());
      }
    }
  }

  /** Each public method of a class named ...Cases is one case. */
  private static String cases(Class<?> group) {
    return Arrays.stream(group.getDeclaredMethods())
        .filter(method -> Modifier.isPublic(method.getModifiers()))
        .map(Method::getName)
        .sorted()
        .collect(Collectors.joining("\n"));
  }
}
