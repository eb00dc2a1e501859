package io.oriel.runtime.bootstrap;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Timeout(value = 30, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class FdChannelTest {
    @ParameterizedTest
    @ValueSource(strings = {"127.0.0.1", "::1"})
    void connectsToEitherKindOfAddress(String literal) throws IOException {
        InetAddress loopback = InetAddress.ofLiteral(literal);
        try (var server = new ServerSocket(0, 1, loopback)) {
            FdChannel channel = FdChannel.connect(new InetSocketAddress(loopback, server.getLocalPort()));
            assertEquals(5, channel.write(ByteBuffer.wrap("hello".getBytes(ISO_8859_1))));
            try (Socket accepted = server.accept()) {
                assertEquals("hello", new String(accepted.getInputStream().readNBytes(5), ISO_8859_1));
            }
        }
    }
}
