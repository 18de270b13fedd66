import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.LongStream;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import scala.Tuple2;

/**
 * SumByKey MAILBOX OUTPUT: sums 1 to 100,000 by remainder of 3, in rounds. Each round saves its sums
 * under the URL OUTPUT, reads them back, and leaves them in the file "result" of the local folder
 * MAILBOX. The job then waits for the file "next" there, which says "again" or "stop".
 */
public final class SumByKey {
  private SumByKey() {}

  public static void main(String[] args) throws IOException, InterruptedException {
    Path mailbox = Path.of(args[0]);
    try (JavaSparkContext spark = new JavaSparkContext(new SparkConf())) {
      do {
        Set<String> nodes = awaitTwoNodes(spark);
        String output = args[1] + "/" + System.nanoTime();
        sums(spark).map(sum -> sum._1() + "=" + sum._2()).saveAsTextFile(output);
        Set<String> lines = new TreeSet<>(spark.textFile(output).collect());
        Files.writeString(mailbox.resolve("result"), String.join(" ", lines) + " on " + nodes.size() + " nodes\n");
      } while (next(mailbox).equals("again"));
    }
  }

  private static JavaPairRDD<Long, Long> sums(JavaSparkContext spark) {
    JavaRDD<Long> numbers = spark.parallelize(LongStream.rangeClosed(1, 100_000).boxed().toList(), 6);
    return numbers.mapToPair(n -> new Tuple2<>(n % 3, n)).reduceByKey(Long::sum, 2);
  }

  /** Waits until tasks run on two nodes, so that the shuffle crosses between them. */
  private static Set<String> awaitTwoNodes(JavaSparkContext spark) throws InterruptedException {
    while (true) {
      Set<String> nodes = new TreeSet<>(
          spark.parallelize(List.of(1, 2), 2).map(n -> System.getenv("NM_HOST") + ":" + System.getenv("NM_PORT")).collect());
      if (nodes.size() == 2) {
        return nodes;
      }
      Thread.sleep(500);
    }
  }

  private static String next(Path mailbox) throws IOException, InterruptedException {
    Path file = mailbox.resolve("next");
    while (!Files.exists(file) || Files.size(file) == 0) {
      Thread.sleep(50);
    }
    String order = Files.readString(file);
    Files.delete(file);
    return order;
  }
}
