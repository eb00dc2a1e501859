package io.oriel.tests.injection;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.oriel.error.OrielException;
import io.oriel.junit.MpiTest;
import io.oriel.junit.Setup;
import io.oriel.ops.Op;
import io.oriel.runtime.Communicator;
import io.oriel.tests.window.OnEveryTransport;
import io.oriel.transport.Uninterruptible;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.junit.jupiter.api.Tag;

/**
 * Makes each call of the transport SPI fail, once at each call site, in each {@link Scenario} and on each of two ranks.
 * The transports are real, and only the failures are injected. After each failure, either the window still works, or
 * the job has failed and its calls name the cause.
 */
@Setup(
        name = "faulty ofi",
        environment = "ORIEL_TRANSPORT=faulty",
        jvmOptions = {FaultyProvider.OVER + "ofi", OnEveryTransport.QUICK_JIT})
@Setup(
        name = "faulty ucx",
        environment = {"ORIEL_TRANSPORT=faulty", "UCX_TLS=tcp,self"},
        jvmOptions = {FaultyProvider.OVER + "ucx", OnEveryTransport.QUICK_JIT})
@Setup(
        name = "faulty sm",
        environment = "ORIEL_TRANSPORT=faulty",
        jvmOptions = {FaultyProvider.OVER + "sm", OnEveryTransport.QUICK_JIT})
class TransportFaultTest {
    private static final String WRAPPED = System.getProperty("oriel.test.wrapped", "");

    @MpiTest(timeoutSeconds = 300)
    void eachFailureReachesTheRightCallAndLeavesBuffersAlone(Communicator outer) {
        Set<String> all = ConcurrentHashMap.newKeySet();
        for (Scenario scenario : Scenario.values()) {
            if (scenario == Scenario.BULK_ATOMICS && WRAPPED.equals("sm")) {
                continue;
            }
            // A fabric takes long to open. So on a fabric, a call site that two scenarios share fails only in the
            // first, unless it starts a transfer. A failure at any other call site fails the job, whatever the
            // transport.
            Set<String> failed = ConcurrentHashMap.newKeySet();
            all.stream()
                    .filter(place -> !WRAPPED.equals("sm") && !place.contains("RemoteMemory.try"))
                    .forEach(failed::add);
            for (int faulty = 0; faulty < 2; faulty++) {
                while (injectOnce(outer, scenario, faulty, failed)) {
                    all.addAll(failed);
                }
            }
        }
        List<String> expected = new ArrayList<>(List.of(
                "Worker.progress",
                "Transport.register",
                "Endpoint.trySend",
                "Endpoint.unpackKey",
                "MemoryRegion.close",
                "RemoteMemory.tryRead",
                "completion of RemoteMemory.tryRead"));
        if (outer.rank() == 0) {
            expected.addAll(List.of(
                    "RemoteMemory.tryWrite",
                    "completion of RemoteMemory.tryWrite",
                    "RemoteMemory.close",
                    "Endpoint.wakePeer"));
            expected.addAll(
                    WRAPPED.equals("sm")
                            ? List.of()
                            : List.of("RemoteMemory.tryAtomic", "completion of RemoteMemory.tryAtomic"));
        }
        expected.removeIf(method -> all.stream().anyMatch(place -> place.startsWith(method)));
        assertEquals(List.of(), expected, "these never failed");
    }

    @MpiTest(timeoutSeconds = 120)
    @Tag("slow")
    void aFailureInStartingOrStoppingEndsBothRanksCalls(Communicator outer) {
        Set<String> failed = ConcurrentHashMap.newKeySet();
        for (long injected = 1; injected > 0; ) {
            FaultInjector injector = new FaultInjector(failed);
            injector.arm(outer.rank() == 0);
            try {
                InnerJob job = new InnerJob(outer, injector);
                job.run(outer, job::close);
            } catch (OrielException e) {
                assertTrue(e.reason().contains(FaultInjector.REASON), e::toString);
            }
            injected = outer.allReduce(injector.place() == null ? 0 : 1, Op.SUM);
        }
        for (String method :
                List.of("Worker.address", "Worker.connect", "Transport.announceFinalize", "Transport.close")) {
            assertTrue(
                    outer.rank() == 1 || failed.stream().anyMatch(place -> place.startsWith(method)),
                    method + " never failed");
        }
    }

    /** The rank that dies is neither the origin nor the target, so the read goes on. */
    @MpiTest
    @Tag("slow")
    void aCallThrowsForAnotherRanksDeathOnlyOnceItsReadHasEnded(Communicator outer) {
        for (Scenario scenario : List.of(Scenario.LARGE_GET, Scenario.REQUESTS, Scenario.MESSAGES)) {
            FaultInjector injector = new FaultInjector(Set.of());
            InnerJob job = new InnerJob(outer, injector);
            ScenarioRun trial = new ScenarioRun(job, injector);
            scenario.prepare(trial);
            injector.holdReads(true);
            var death = CompletableFuture.runAsync(() -> {
                while (outer.rank() == 0 && !injector.hasHeldReads()) {
                    Uninterruptible.sleep(1_000_000);
                }
                if (outer.rank() == 0) {
                    job.engine.core().failure().recordLoss(FaultInjector.REASON + ": rank 2 has died");
                    Uninterruptible.sleep(100_000_000);
                    injector.holdReads(false);
                }
            });
            job.run(outer, () -> {
                runUntilJobFails(scenario, trial);
                assertFalse(injector.hasHeldReads(), scenario + " gave its buffer back during a read");
            });
            death.join();
            job.run(outer, job::close);
            assertTrue(outer.rank() == 1 || trial.errors() > 0, "no call threw");
            trial.assertGivenBackBuffersUntouched();
        }
    }

    /** Returns false if the scenario has no call site left to fail on that rank. */
    private static boolean injectOnce(Communicator outer, Scenario scenario, int faulty, Set<String> failed) {
        FaultInjector injector = new FaultInjector(failed);
        InnerJob job = new InnerJob(outer, injector);
        ScenarioRun trial = new ScenarioRun(job, injector);
        scenario.prepare(trial);
        try {
            injector.arm(outer.rank() == faulty);
            outer.barrier();
            job.run(outer, () -> runUntilJobFails(scenario, trial));
            injector.arm(false);
            if (!job.agreeOnFailure(outer)) {
                int errors = trial.errors();
                job.run(outer, () -> runUntilJobFails(scenario, trial));
                assertTrue(trial.errors() == errors || job.hasFailed(), "the window does not work on");
            }
            job.run(outer, job::close);
            trial.assertGivenBackBuffersUntouched();
        } catch (AssertionError e) {
            throw new AssertionError(
                    scenario + ", after a fault on rank " + faulty + " at " + injector.place() + ": " + e.getMessage(),
                    e);
        }
        return outer.allReduce(injector.place() == null ? 0 : 1, Op.SUM) > 0;
    }

    private static void runUntilJobFails(Scenario scenario, ScenarioRun trial) {
        try {
            scenario.run(trial);
        } catch (ScenarioRun.JobFailed _) {
            // The trial has checked that the call named the cause.
        }
    }
}
