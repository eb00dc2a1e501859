package io.oriel.runtime.bootstrap;

import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.wireup.RandomBytes;
import java.io.IOException;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.nio.charset.StandardCharsets;
import java.security.GeneralSecurityException;
import java.time.Duration;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;
import jdk.net.ExtendedSocketOptions;

/**
 * What a rank and the {@link RendezvousServer} say to each other. Each frame is its length (4 bytes) and its body.
 *
 * <pre>
 * rank    a nonce
 * server  a nonce
 * rank    its proof, its rank (4) and the job's size (4)
 * server  its proof
 * </pre>
 *
 * <p>A proof is an HMAC of the sender's role and both nonces, with the token as its key. The server sends nothing that depends on the token
 * until it has checked the rank's proof, and drops a caller whose proof is wrong. Every later body begins with its kind.
 */
final class RendezvousProtocol {
    static final int NONCE_BYTES = 24;
    static final int PROOF_BYTES = 32;
    static final int CLAIM_BYTES = PROOF_BYTES + 2 * Integer.BYTES;

    /** From a rank, its part of an all-gather. From the server, all parts, or none to say that all ranks have joined. */
    static final byte DATA = 0;

    /** From the server, why the job cannot start. From a rank, for how long it has waited in vain. The body is text. */
    static final byte ERROR = 1;

    /** The time that either side has for the first four frames. */
    static final Duration HANDSHAKE_TIMEOUT = Duration.ofSeconds(10);

    private static final String ALGORITHM = "HmacSHA256";

    private RendezvousProtocol() {}

    static byte[] nonce() {
        return RandomBytes.read(NONCE_BYTES);
    }

    static byte[] proof(String token, boolean ofServer, byte[] rankNonce, byte[] serverNonce) {
        try {
            Mac mac = Mac.getInstance(ALGORITHM);
            mac.init(new SecretKeySpec(token.getBytes(StandardCharsets.UTF_8), ALGORITHM));
            mac.update((byte) (ofServer ? 1 : 0));
            mac.update(rankNonce);
            return mac.doFinal(serverNonce);
        } catch (GeneralSecurityException e) {
            throw new OrielException(ErrorClass.OTHER, "cannot check the token with " + ALGORITHM + ": " + e, e);
        }
    }

    static ByteBuffer frame(byte[] body) {
        return ByteBuffer.allocate(Integer.BYTES + body.length)
                .putInt(body.length)
                .put(body)
                .flip();
    }

    static ByteBuffer frame(byte kind, byte[] rest) {
        return frame(ByteBuffer.allocate(1 + rest.length).put(kind).put(rest).array());
    }

    /** Makes a connection fail within about a minute if its other end has vanished. */
    static void configure(SocketChannel channel) throws IOException {
        channel.setOption(StandardSocketOptions.TCP_NODELAY, true)
                .setOption(ExtendedSocketOptions.TCP_KEEPIDLE, 20)
                .setOption(ExtendedSocketOptions.TCP_KEEPINTERVAL, 5)
                .setOption(StandardSocketOptions.SO_KEEPALIVE, true);
    }
}
