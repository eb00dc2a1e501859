package io.oriel.tests.messages;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.oriel.launcher.JavaArguments;
import io.oriel.launcher.JobExit;
import io.oriel.launcher.LocalLauncher;
import io.oriel.launcher.OutputOptions;
import io.oriel.launcher.RankCommand;
import java.io.ByteArrayOutputStream;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Tests how a job ends. */
class JobTest {
    private static final int DEADLINE_SECONDS = 60;

    private record Result(int status, String output) {
        void expect(int expectedStatus, String... texts) {
            assertEquals(expectedStatus, status, output);
            for (String text : texts) {
                assertTrue(output.contains(text), output);
            }
        }
    }

    private static Result run(EndingPrograms ending) throws Exception {
        var output = new ByteArrayOutputStream();
        var arguments =
                List.of("-cp", System.getProperty("java.class.path"), EndingPrograms.class.getName(), ending.name());
        try (var job = new LocalLauncher(2, new OutputOptions(output, output, false))) {
            job.start(RankCommand.command(JavaArguments.parse(arguments, Map.of()), Map.of()), Map.of(), false);
            job.outcome().get(DEADLINE_SECONDS, TimeUnit.SECONDS);
            JobExit outcome = job.await();
            return new Result(outcome.status(), output.toString(StandardCharsets.UTF_8) + outcome.reason());
        }
    }

    @Test
    void anExceptionEndsTheJobWithItsOwnStack() throws Exception {
        run(EndingPrograms.THROW_WHILE_OTHERS_WAIT)
                .expect(
                        1,
                        "Exception on rank 1 in thread \"main\" java.lang.IllegalStateException: the real cause",
                        "EndingPrograms.misbehave",
                        "earlier handler: java.lang.IllegalStateException");
    }

    @Test
    void theHandlerStaysAfterClose() throws Exception {
        run(EndingPrograms.THROW_IN_ANOTHER_THREAD_AFTER_CLOSE)
                .expect(1, "rank 1 in thread \"worker\"", "the real cause");
    }

    @Test
    void abortSetsTheStatusAndRunsNoHook() throws Exception {
        Result result = run(EndingPrograms.ABORT);
        result.expect(42);
        assertFalse(result.output().contains("hook ran"), result.output());
    }

    @Test
    void anExitWithoutCloseFailsTheJob() throws Exception {
        run(EndingPrograms.EXIT_WITHOUT_CLOSE).expect(1, "rank 1");
    }

    @Test
    @Tag("slow")
    void aWaitForARankThatHasLeftFails() throws Exception {
        run(EndingPrograms.LEAVE_EARLY).expect(1, "rank 0, barrier: rank 1 has left the job", "PROC_FAILED");
    }

    @Test
    @Tag("slow")
    void abandonedRequestsDoNotDelayTheExit() throws Exception {
        run(EndingPrograms.ABANDON_REQUESTS).expect(0);
    }

    @Test
    void shortMessagesAreDeliveredAfterTheirSenderHasClosed() throws Exception {
        run(EndingPrograms.LEAVE_WITH_A_BACKLOG).expect(0);
    }

    @Test
    void callsAfterCloseAreRefused() throws Exception {
        run(EndingPrograms.CALL_AFTER_CLOSE).expect(0);
    }

    @Test
    void aShutdownHookMayCloseTheJob() throws Exception {
        run(EndingPrograms.CLOSE_IN_A_HOOK).expect(0);
    }
}
