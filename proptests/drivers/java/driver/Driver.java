package tidypool.driver;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.gson.Gson;
import com.google.gson.JsonObject;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.util.HashMap;
import java.util.Map;

/** The JDK's ThreadPoolExecutor behind the driver protocol of docs/formats.md. */
public final class Driver {
  private Subject subject;

  /** Answers requests until standard input ends. */
  public static void main(String[] args) throws IOException {
    Gson gson = new Gson();
    Driver driver = new Driver();
    BufferedReader requests = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    for (String line; (line = requests.readLine()) != null; ) {
      Map<String, Object> reply = new HashMap<>();
      try {
        driver.answer(gson.fromJson(line, JsonObject.class), reply);
      } catch (Exception | StackOverflowError | OutOfMemoryError failure) {
        // The JDK overflows its stack under discard_oldest with a hand-off queue.
        reply.put("error", failure.toString());
        // Java says "out of memory" of threads too. In a race, that comes from another thread.
        reply.put("out_of_resources",
            failure instanceof OutOfMemoryError || failure.getCause() instanceof OutOfMemoryError);
      }
      System.out.println(gson.toJson(reply));
    }
  }

  private void answer(JsonObject request, Map<String, Object> reply) throws Exception {
    String op = request.get("op").getAsString();
    if (op.equals("hello")) {
      reply.put("format", 1);
      reply.put("name", "ThreadPoolExecutor, Java " + System.getProperty("java.version"));
      reply.put("extensions", new String[] {"race"});
      return;
    }
    if (op.equals("race")) {
      new Round(request).run(reply);
      return;
    }
    if (op.equals("new")) {
      if (subject != null) {
        subject.release();
      }
      subject = new Subject(request.getAsJsonObject("config"));
    } else {
      reply.put("result", subject.apply(op, request)); // Gson leaves a null out.
    }
    subject.observe(reply);
  }
}
