package io.oriel.tests.injection;

import static org.junit.jupiter.api.Assertions.assertEquals;

import io.oriel.junit.MpiTest;
import io.oriel.junit.Setup;
import io.oriel.runtime.Communicator;
import io.oriel.tests.window.OnEveryTransport;
import io.oriel.transport.Transport;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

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
}
