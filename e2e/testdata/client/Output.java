import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.util.Objects;
import java.util.concurrent.Callable;

/** Catches what one thread prints, since some of Hadoop's tools write straight to System.out and System.err. */
final class Output extends OutputStream {
  private static final ThreadLocal<OutputStream> CATCHER = new ThreadLocal<>();

  static {
    System.setOut(new PrintStream(new Output(System.out), true, StandardCharsets.UTF_8));
    System.setErr(new PrintStream(new Output(System.err), true, StandardCharsets.UTF_8));
  }

  private final OutputStream usual;

  private Output(OutputStream usual) {
    this.usual = usual;
  }

  static <T> T catching(OutputStream into, Callable<T> work) throws Exception {
    CATCHER.set(into);
    try {
      return work.call();
    } finally {
      CATCHER.remove();
    }
  }

  @Override
  public void write(int b) throws IOException {
    Objects.requireNonNullElse(CATCHER.get(), usual).write(b);
  }
}
