package io.oriel.cluster;

import static org.junit.jupiter.api.Assertions.assertEquals;

import io.oriel.Window;
import io.oriel.datatype.Datatype;
import io.oriel.datatype.layout.Copy;
import io.oriel.engine.DefaultEngine;
import io.oriel.junit.MpiTest;
import io.oriel.junit.Setup;
import io.oriel.ops.Op;
import io.oriel.progress.MessageHandler;
import io.oriel.progress.MessagingCore;
import io.oriel.progress.WaitReason;
import io.oriel.runtime.Communicator;
import io.oriel.runtime.Job;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.reflect.Field;
import java.util.SplittableRandom;

/**
 * One rank sends another rank seeded random messages that carry the job's secret. The class has its own setups, so no
 * other test uses those ranks afterwards.
 */
@Setup(name = "sm, for malformed messages")
@Setup(name = "ofi, for malformed messages", environment = "ORIEL_TRANSPORT=ofi")
@Setup(
        name = "ucx, for malformed messages",
        environment = {"ORIEL_TRANSPORT=ucx", "UCX_TLS=tcp,self"})
class MalformedMessagesTest {

    @MpiTest
    void theReceiverGoesOnAndItsWindowIsUntouched(Job job, Communicator world) throws ReflectiveOperationException {
        try (Window window = Window.allocate(world, 512, Datatype.LONG)) {
            if (world.rank() == 0) {
                Field engine = Job.class.getDeclaredField("engine");
                engine.setAccessible(true);
                sendRandomMessages(((DefaultEngine) engine.get(job)).core());
            }
            assertEquals(2, world.allReduce(1, Op.SUM));
            assertEquals(-1, window.memory().mismatch(MemorySegment.ofArray(new long[512])));
            window.fence();
            window.putLong(7, 1 - world.rank(), 3);
            window.fence();
            assertEquals(7, window.memory().getAtIndex(ValueLayout.JAVA_LONG, 3));
        }
    }

    private static void sendRandomMessages(MessagingCore core) {
        SplittableRandom random = new SplittableRandom(4);
        long message = Arena.global().allocate(256).address();
        for (int round = 0; round < 20_000; round++) {
            byte[] bytes = new byte[random.nextInt(1, random.nextBoolean() ? 48 : 256)];
            random.nextBytes(bytes);
            // Kinds, flags and lengths are small numbers near the start.
            for (int i = 1; i < Math.min(bytes.length, 7); i++) {
                bytes[i] = (byte) random.nextInt(random.nextBoolean() ? 2 : 12);
            }
            // A random probe could tell the receiver that this rank has finalised.
            bytes[0] = (byte) random.nextInt(MessageHandler.PROBE_TAG + 1, MessageHandler.TAGS);
            Copy.bytes(bytes, 0, null, message, bytes.length);
            for (long wait = 0; !core.endpoints().get(1).trySend(message, bytes.length); ) {
                wait = core.idleStrategy().idle(wait, WaitReason.REPLY, 1);
            }
        }
    }
}
