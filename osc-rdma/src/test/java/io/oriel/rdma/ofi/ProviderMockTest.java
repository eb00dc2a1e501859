package io.oriel.rdma.ofi;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.oriel.config.Config;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.memory.UnsafeMemory;
import io.oriel.rdma.DeviceChoice;
import io.oriel.transport.Transport;
import io.oriel.transport.TransportProvider.Parameters;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Imposes traits of providers that this machine cannot run, as their sources have them. */
class ProviderMockTest {
    private final Arena arena = Arena.ofAuto();
    private int registrations;
    private int closes;

    @Test
    void aSlotThatIsEmptyOrBeyondItsTableIsNoMethod() {
        long table = arena.allocateFrom(JAVA_LONG, 24, 1, 0, 1).address();
        long object = arena.allocateFrom(JAVA_LONG, table, 0).address();
        assertEquals(
                List.of(true, false, false, false),
                List.of(
                        Libfabric.hasMethod(object, 0, 8),
                        Libfabric.hasMethod(object, 0, 16),
                        Libfabric.hasMethod(object, 0, 24),
                        Libfabric.hasMethod(object, 8, 8)));
    }

    @Test
    void ranksTakeTheNamedDevicesInTurnAndSpreadUnaskedOnlyOverOneNetwork() {
        List<String> efa = List.of("efa", "efa", "efa", "tcp");
        List<String> efaDevices = List.of("rdmap0-rdm", "rdmap0-rdm", "rdmap1-rdm", "eth0");
        List<String> verbs = Collections.nCopies(3, "verbs;ofi_rxm");
        List<String> verbsDevices = List.of("mlx5_0", "mlx5_1", "mlx5_2");
        assertEquals(List.of(0, 2, 0), choices(efa, efaDevices, ""));
        assertEquals(List.of(2, 2, 2), choices(efa, efaDevices, "rdmap1"));
        assertEquals(List.of(0, 0, 0), choices(verbs, verbsDevices, ""));
        assertEquals(List.of(2, 1, 2), choices(verbs, verbsDevices, " MLX5_2, mlx5_1 "));
        assertEquals(List.of(-1, -1, -1), choices(verbs, verbsDevices, "mlx5_9"));
    }

    @Test
    void aMissingDeviceIsNamed() {
        var parameters = new Parameters(0, 1, true, 1, new Config(Map.of(DeviceChoice.SETTING, "missing0")));
        String reason = assertThrows(OrielException.class, () -> OfiTransport.open(parameters, FabricHints.DEFAULT))
                .reason();
        assertTrue(reason.contains("\"missing0\" that ORIEL_DEVICE names"), reason);
    }

    @Test
    void onlyAFailureOfTheConnectionBlamesThePeer() {
        var verbs = new ProviderTraits("verbs;ofi_rxm");
        int localProtectionError = 4;
        int retriesExceeded = 12;
        assertEquals(ErrorClass.OTHER, verbs.classOf(FabricAbi.FI_EIO, localProtectionError));
        assertEquals(ErrorClass.PROC_FAILED, verbs.classOf(FabricAbi.FI_EIO, retriesExceeded));
        assertEquals(ErrorClass.NO_MEM, verbs.classOf(FabricAbi.FI_ENOMEM, 0));
    }

    /** The mock refuses every registration after the first, as ofi_rxm does when the cache of verbs repeats a key. */
    @Test
    void aRangeInsideAnOpenRegistrationSharesIt() throws ReflectiveOperationException {
        var hints = new FabricHints("tcp;ofi_rxm", FabricAbi.FI_MR_BASIC, 0, 1 << 20, false);
        try (OfiTransport transport =
                OfiTransport.open(new Parameters(0, 1, true, 1, Config.fromEnvironment()), hints)) {
            long functions =
                    arena.allocateFrom(JAVA_LONG, 16, upcall("register", 9)).address();
            long domain = arena.allocateFrom(JAVA_LONG, 0, 0, 0, 0, functions).address();
            var registrar = new MemoryRegistrar(
                    Libfabric.load(Config.fromEnvironment()),
                    transport.info(),
                    domain,
                    () -> 0,
                    arena.allocate(8, 8).address());
            MemoryRegistrar.Registration outer = registrar.registerRemote(4096, 4096, Transport.Access.READ_WRITE);
            MemoryRegistrar.Registration inner = registrar.registerRemote(5000, 8, Transport.Access.READ);
            assertEquals(outer.key(), inner.key());
            assertThrows(OrielException.class, () -> registrar.registerRemote(8000, 4096, Transport.Access.READ));
            registrar.release(outer);
            assertEquals(0, closes);
            registrar.release(inner);
            assertEquals(1, closes);
        }
    }

    private static List<Integer> choices(List<String> providers, List<String> devices, String setting) {
        Config config = new Config(Map.of(DeviceChoice.SETTING, setting));
        return IntStream.range(0, 3)
                .mapToObj(localRank -> ProviderSelector.chooseDevice(
                        providers, devices, new Parameters(0, 9, false, 1, config, 2, localRank, false, false)))
                .toList();
    }

    private long upcall(String method, int arguments) throws ReflectiveOperationException {
        var descriptor = FunctionDescriptor.of(
                JAVA_INT, Collections.nCopies(arguments, JAVA_LONG).toArray(MemoryLayout[]::new));
        MethodHandle target = MethodHandles.lookup().bind(this, method, MethodType.methodType(int.class, long[].class));
        return Linker.nativeLinker()
                .upcallStub(target.asCollector(long[].class, arguments), descriptor, Arena.global())
                .address();
    }

    int register(long[] arguments) throws ReflectiveOperationException {
        if (registrations++ > 0) {
            return -FabricAbi.FI_ENOKEY;
        }
        long functions = arena.allocateFrom(JAVA_LONG, 16, upcall("close", 1)).address();
        UnsafeMemory.putLong(
                arguments[7],
                arena.allocateFrom(JAVA_LONG, 0, 0, functions, 0, 77).address());
        return 0;
    }

    int close(long[] arguments) {
        closes++;
        return 0;
    }
}
