import java.time.Duration;
import java.time.Instant;
import java.util.Objects;
import java.util.concurrent.Callable;

/** Assertions. */
final class Expect {
  private static final Duration PATIENCE = Duration.ofMinutes(2);

  /** Something that may throw. */
  interface Action {
    void run() throws Exception;
  }

  private Expect() {}

  static void that(boolean condition, String complaint) {
    if (!condition) {
      throw new AssertionError(complaint);
    }
  }

  static <T> void same(String what, T got, T want) {
    that(Objects.equals(got, want), what + " is " + got + ", want " + want);
  }

  static void mentions(String text, Object... parts) {
    for (Object part : parts) {
      that(text != null && text.contains(part.toString()), "no \"" + part + "\" in:\n" + text);
    }
  }

  /** Returns the message with which the action was refused. */
  static String refusal(Class<? extends Exception> want, Action action) {
    try {
      action.run();
    } catch (Exception got) {
      if (!want.isInstance(got)) {
        throw new AssertionError("want " + want.getSimpleName(), got);
      }
      return got.getMessage();
    }
    throw new AssertionError("the call succeeded, want " + want.getSimpleName());
  }

  static void eventually(String what, Callable<Boolean> happened) throws Exception {
    Instant deadline = Instant.now().plus(PATIENCE);
    while (!happened.call()) {
      that(Instant.now().isBefore(deadline), "gave up waiting for " + what);
      Thread.sleep(25);
    }
  }
}
