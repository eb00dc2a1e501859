package io.oriel.rdma.ucx;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Reads descriptions of devices that this machine lacks. They are written for the test, in the formats of UCX and sysfs. */
class UcxDevicesTest {
    private static final String RESOURCES = """
            #      resource 0  :  md 0  dev 0  flags -- self/memory
            #      resource 1  :  md 1  dev 1  flags -- rc_mlx5/mlx5_0:1
            #      resource 2  :  md 1  dev 1  flags -a ud_verbs/mlx5_0:1
            """;

    @Test
    void atomicsAreTheDevicesOnlyIfUcxHasChosenIt() {
        UcxResources device =
                UcxResources.parse(RESOURCES + "#                 atomics: 1:rc_mlx5/mlx5_0:1, 3:dc_mlx5/mlx5_0:1\n");
        assertEquals(List.of("self/memory", "rc_mlx5/mlx5_0:1", "ud_verbs/mlx5_0:1"), device.all());
        assertTrue(device.offloadsRma());
        assertFalse(device.atomicsByCpu());
        assertTrue(UcxResources.parse(RESOURCES + "#                 atomics: 0:self/memory\n")
                .atomicsByCpu());
        assertFalse(UcxResources.parse(RESOURCES.replace("rc_mlx5", "ud_mlx5")).offloadsRma());
    }

    @Test
    void anInterfaceLeadsToThePortBelowIt(@TempDir Path sys) throws IOException {
        write(sys, "infiniband/mlx4_0/ports/1/state", "4");
        write(sys, "infiniband/mlx4_0/ports/2/state", "4");
        write(sys, "infiniband/rxe0/ports/1/gid_attrs/ndevs/0", "eth1");
        write(sys, "net/ib1/device/infiniband/mlx4_0/uevent", "");
        write(sys, "net/ib1/dev_port", "1");
        var ports = new RdmaPorts(sys);
        assertEquals(List.of("mlx4_0:2"), ports.ofInterface("ib1"));
        assertEquals(List.of("rxe0:1"), ports.ofInterface("eth1"));
        assertEquals(List.of(), ports.ofInterface("eth0"));
        assertEquals(List.of("mlx4_0:1", "mlx4_0:2"), ports.ofDevice("MLX4_0"));
    }

    private static void write(Path sys, String file, String text) throws IOException {
        Files.createDirectories(sys.resolve(file).getParent());
        Files.writeString(sys.resolve(file), text + "\n");
    }
}
