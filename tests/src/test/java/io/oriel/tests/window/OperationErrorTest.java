package io.oriel.tests.window;

import static io.oriel.tests.window.WindowAssertions.assertRefused;

import io.oriel.Group;
import io.oriel.Request;
import io.oriel.Window;
import io.oriel.error.ErrorClass;
import io.oriel.junit.MpiTest;
import io.oriel.junit.Setup;
import io.oriel.ops.Op;
import io.oriel.runtime.Communicator;
import java.util.List;
import java.util.function.LongFunction;
import java.util.function.ObjLongConsumer;

/** An error that is found after its call has returned reaches its own request, or a call that completes its target. */
@Setup(name = "ofi", environment = "ORIEL_TRANSPORT=ofi", jvmOptions = OnEveryTransport.QUICK_JIT)
@Setup(
        name = "ucx",
        environment = {"ORIEL_TRANSPORT=ucx", "UCX_TLS=tcp,self"},
        jvmOptions = OnEveryTransport.QUICK_JIT)
class OperationErrorTest {
    /** This offset is beyond the attached memory, and only the target can know that. */
    private static final long OUTSIDE = 4096;

    @MpiTest
    void eachRequestThrowsItsOwnErrorAndNoOther(Communicator world) {
        onDynamicWindow(world, (window, good) -> {
            List<LongFunction<Request>> operations = List.of(
                    at -> window.rget(new long[1], 1, at),
                    at -> window.rput(new long[1], 1, at),
                    at -> window.raccumulate(new long[1], Op.SUM, 1, at),
                    at -> window.rgetAccumulate(new long[1], new long[1], Op.SUM, 1, at));
            for (LongFunction<Request> operation : operations) {
                Request before = operation.apply(good);
                Request first = operation.apply(good + OUTSIDE);
                Request second = operation.apply(good + 2 * OUTSIDE);
                Request after = operation.apply(good);
                after.await();
                before.await();
                assertRefused(ErrorClass.RMA_RANGE, second::await, Long.toHexString(good + 2 * OUTSIDE));
                assertRefused(ErrorClass.RMA_RANGE, first::await, Long.toHexString(good + OUTSIDE));
                assertRefused(ErrorClass.RMA_RANGE, first::test);
                window.flush(1);
            }
        });
    }

    @MpiTest
    void anOperationWithoutARequestReportsAtAFlushOfItsTargetOnly(Communicator world) {
        onDynamicWindow(world, (window, good) -> {
            for (Runnable bad : List.<Runnable>of(
                    () -> window.putLong(1, 1, good + OUTSIDE),
                    () -> window.get(new long[1], 1, good + OUTSIDE),
                    () -> window.accumulate(1L, Op.SUM, 1, good + OUTSIDE))) {
                bad.run();
                window.rget(new long[1], 1, good).await();
                window.getLong(1, good);
                assertRefused(
                        ErrorClass.RMA_RANGE,
                        () -> window.getLong(1, good + 2 * OUTSIDE),
                        "getLong",
                        Long.toHexString(good + 2 * OUTSIDE));
                window.flush(0);
                assertRefused(ErrorClass.RMA_RANGE, () -> window.flush(1), Long.toHexString(good + OUTSIDE));
                window.flushAll();
            }
        });
    }

    @MpiTest
    void theErrorOfARequestThatNobodyWaitedForIsNotLost(Communicator world) {
        onDynamicWindow(world, (window, good) -> {
            Request bad = window.rget(new long[1], 1, good + OUTSIDE);
            assertRefused(ErrorClass.RMA_RANGE, window::flushAll);
            assertRefused(ErrorClass.RMA_RANGE, bad::await);
        });
    }

    @MpiTest
    void completeReportsTheRefusedPutOfItsOwnEpoch(Communicator world) {
        WindowFixture.on(WindowKind.DYNAMIC_WITH_ARENA, world, 8, fixture -> {
            Group other = world.group().include(fixture.next);
            fixture.window.post(other);
            fixture.window.start(other);
            fixture.window.putLong(1, fixture.next, fixture.at(fixture.next, OUTSIDE));
            assertRefused(ErrorClass.RMA_RANGE, fixture.window::complete);
            fixture.window.await();
        });
    }

    private static void onDynamicWindow(Communicator world, ObjLongConsumer<Window> origin) {
        WindowFixture.on(
                WindowKind.DYNAMIC_WITH_ARENA,
                world,
                8,
                fixture -> fixture.epoch(() -> {
                    if (fixture.rank == 0) {
                        origin.accept(fixture.window, fixture.at(1, 0));
                    }
                }));
    }
}
