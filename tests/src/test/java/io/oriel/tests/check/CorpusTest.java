package io.oriel.tests.check;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.oriel.junit.MpiTest;
import io.oriel.runtime.Communicator;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;

/** Runs both programs of each pair of the corpus, and prints the checker's precision and recall. */
class CorpusTest {
    private static final List<Supplier<CorpusPrograms>> PARTS = List.of(
            OperationPrograms::new,
            BufferPrograms::new,
            LoadStorePrograms::new,
            SynchronisationPrograms::new,
            MpiPrograms::new,
            UnseenPrograms::new);

    @MpiTest(
            ranks = 3,
            transports = {"ofi", "ucx"},
            check = true,
            timeoutSeconds = 180)
    @Tag("slow")
    void theVerdictsAreTheSameOnANetwork(Communicator world) throws ReflectiveOperationException {
        noCleanProgramIsReportedAndEveryRaceThatCanBeSeenIs(world);
    }

    @MpiTest(ranks = 3, transports = "sm", check = true, timeoutSeconds = 180)
    void noCleanProgramIsReportedAndEveryRaceThatCanBeSeenIs(Communicator world) throws ReflectiveOperationException {
        List<String> wrong = new ArrayList<>();
        int pairs = 0;
        int found = 0;
        int falseReports = 0;
        for (Supplier<CorpusPrograms> part : PARTS) {
            for (Method program : programsOf(part.get())) {
                String racy = run(world, part.get(), program, true);
                String clean = run(world, part.get(), program, false);
                pairs++;
                if (world.rank() == 0) {
                    found += racy.startsWith("data race") ? 1 : 0;
                    falseReports += clean.isEmpty() ? 0 : 1;
                    if (!clean.isEmpty() || racy.startsWith("data race") == part.get() instanceof UnseenPrograms) {
                        wrong.add(program.getName() + ": racy [" + racy + "], clean [" + clean + "]");
                    }
                }
            }
        }
        if (world.rank() == 0) {
            System.out.printf("%d pairs: %d races found, %d false reports%n", pairs, found, falseReports);
            assertEquals(List.of(), wrong);
            assertTrue(pairs >= 50 && found > 0.95 * pairs);
        }
    }

    private static List<Method> programsOf(CorpusPrograms part) {
        return Stream.of(part.getClass().getDeclaredMethods())
                .filter(method -> Modifier.isPublic(method.getModifiers()))
                .sorted(Comparator.comparing(Method::getName))
                .toList();
    }

    private static String run(Communicator world, CorpusPrograms programs, Method program, boolean racy)
            throws ReflectiveOperationException {
        programs.open(world, racy);
        program.invoke(programs);
        programs.window.free();
        return CheckedJob.takeFindings(world);
    }
}
