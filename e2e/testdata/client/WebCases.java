import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.sun.net.httpserver.HttpServer;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.charset.StandardCharsets;
import java.util.List;
import org.apache.hadoop.yarn.conf.YarnConfiguration;

/** What the ResourceManager's web port says about what was done over RPC. */
final class WebCases {
  private static final HttpClient BROWSER = HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

  private WebCases() {}

  public static void theRestApiDescribesTheCluster(Site site) throws Exception {
    String id = site.master().job.id.toString();
    site.job().submit().kill();
    Expect.same("haState", json(site, "info").at("/clusterInfo/haState").asText(), "ACTIVE");
    Expect.same("totalMB", json(site, "metrics").at("/clusterMetrics/totalMB").intValue(), 12288);
    Expect.same("the nodes", json(site, "nodes").at("/nodes/node").size(), 2);
    Expect.same("the running", json(site, "apps?states=RUNNING").at("/apps/app").findValuesAsText("id"), List.of(id));
    Expect.same("finalStatus", json(site, "apps/" + id).at("/app/finalStatus").asText(), "UNDEFINED");
  }

  public static void theRestApiTellsUnknownFromMalformed(Site site) throws Exception {
    Expect.same("for an unknown ID", get(site, "/ws/v1/cluster/apps/" + site.job().id).statusCode(), 404);
    Expect.same("for a malformed ID", get(site, "/ws/v1/cluster/apps/latest").statusCode(), 400);
  }

  public static void theProxyLeadsToTheMastersPages(Site site) throws Exception {
    HttpServer pages = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    pages.createContext("/", exchange -> {
      exchange.sendResponseHeaders(200, 0);
      try (exchange) {
        exchange.getResponseBody().write(("page " + exchange.getRequestURI()).getBytes(StandardCharsets.UTF_8));
      }
    });
    pages.start();
    try {
      Job job = site.job().submit();
      job.register("http://127.0.0.1:" + pages.getAddress().getPort());
      String base = "/proxy/" + job.id + "/";
      Expect.same("the tracking URL", URI.create(job.report().getTrackingUrl()).getPath(), base);
      Expect.same("the page", get(site, base + "stages/stage/?id=4").body(), "page /stages/stage/?id=4");
    } finally {
      pages.stop(0);
    }
  }

  private static HttpResponse<String> get(Site site, String path) throws Exception {
    URI uri = URI.create("http://" + site.conf.get(YarnConfiguration.RM_WEBAPP_ADDRESS) + path);
    return BROWSER.send(HttpRequest.newBuilder(uri).header("Accept", "application/json").build(),
        HttpResponse.BodyHandlers.ofString());
  }

  private static JsonNode json(Site site, String resource) throws Exception {
    return new ObjectMapper().readTree(get(site, "/ws/v1/cluster/" + resource).body());
  }
}
