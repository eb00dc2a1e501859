package io.oriel.tests.injection;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.oriel.Epoch;
import io.oriel.Window;
import io.oriel.datatype.Datatype;
import io.oriel.junit.MpiTest;
import io.oriel.junit.Setup;
import io.oriel.runtime.Communicator;
import io.oriel.tests.window.OnEveryTransport;
import io.oriel.transport.Transport;
import java.lang.foreign.Arena;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.LongStream;

/** Tests which memory Oriel registers with a transport, and what it does when the transport refuses. */
@Setup(
        name = "faulty sm",
        environment = "ORIEL_TRANSPORT=faulty",
        jvmOptions = {FaultyProvider.OVER + "sm", OnEveryTransport.QUICK_JIT})
class RegistrationTest {
    @MpiTest
    void memoryThatCannotBeRegisteredIsReachedByMessages(Communicator outer) {
        for (Scenario scenario : List.of(Scenario.DYNAMIC_GET, Scenario.MESSAGES)) {
            FaultInjector injector = new FaultInjector(ConcurrentHashMap.newKeySet(), "Transport.register");
            InnerJob job = new InnerJob(outer, injector);
            ScenarioRun trial = new ScenarioRun(job, injector);
            scenario.prepare(trial);
            injector.arm(outer.rank() == 1);
            outer.barrier();
            job.run(outer, () -> scenario.run(trial));
            job.run(outer, job::close);
            assertEquals(0, trial.errors());
            assertEquals(outer.rank() == 1, injector.place() != null);
        }
    }

    @MpiTest
    void aSendRegistersItsBufferForReadingOnly(Communicator outer) {
        FaultInjector injector = new FaultInjector(Set.of());
        InnerJob job = new InnerJob(outer, injector);
        job.run(outer, () -> Scenario.MESSAGES.run(new ScenarioRun(job, injector)));
        job.run(outer, job::close);
        assertEquals(outer.rank() == 1 ? Set.of(Transport.Access.READ) : Set.of(), injector.accesses());
    }

    @MpiTest
    void everyOpenedRegionIsClosed(Communicator outer) {
        for (Scenario scenario : List.of(Scenario.LARGE_GET, Scenario.DYNAMIC_GET, Scenario.MESSAGES)) {
            FaultInjector injector = new FaultInjector(Set.of());
            InnerJob job = new InnerJob(outer, injector);
            ScenarioRun trial = new ScenarioRun(job, injector);
            scenario.prepare(trial);
            job.run(outer, () -> scenario.run(trial));
            job.run(outer, job::close);
            assertEquals(Set.of(), injector.openRegions(), scenario.name());
        }
    }

    @MpiTest
    void aWindowThatCannotBeRegisteredIsReachedByMessages(Communicator outer) {
        FaultInjector injector = new FaultInjector(new HashSet<>(), "Transport.register");
        InnerJob job = new InnerJob(outer, injector);
        injector.arm(outer.rank() == 1);
        job.run(outer, () -> {
            long[] data = LongStream.range(0, 10_000).toArray();
            long[] back = new long[data.length];
            try (Window window =
                            Window.create(job.world, Arena.ofAuto().allocate(JAVA_LONG, data.length), Datatype.LONG);
                    Epoch _ = window.lockAll()) {
                window.put(data, 1 - outer.rank(), 0);
                window.flushAll();
                window.get(back, 1 - outer.rank(), 0);
            }
            assertArrayEquals(data, back);
        });
        job.run(outer, job::close);
        assertEquals(outer.rank() == 1, injector.place() != null);
        assertEquals(outer.rank() == 1, injector.called().contains("RemoteMemory.tryWrite"));
    }
}
