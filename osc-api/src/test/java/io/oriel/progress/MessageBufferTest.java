package io.oriel.progress;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class MessageBufferTest {
    @ParameterizedTest
    @CsvSource({"-1,1", "0,-1", "0,17", "16,1", "9,8", "2147483647,1", "1,9223372036854775807"})
    void refusesARangeThatIsNotInsideTheMessage(int offset, long bytes) {
        assertThrows(MalformedMessageException.class, () -> new MessageBuffer(16).address(offset, bytes));
    }

    @Test
    void aViewEndsWhereItsMessageDoes() {
        MessageBuffer whole = new MessageBuffer(16).putLong(0, 1).putLong(8, 2);
        MessageBuffer view = new MessageBuffer(0).wrap(whole.address(0, 16), 15);
        assertEquals(1, view.getLong(0));
        assertThrows(MalformedMessageException.class, () -> view.getLong(8));
        assertThrows(MalformedMessageException.class, () -> view.putBytes(8, new byte[8]));
        assertEquals(2, whole.getLong(8));
    }

    @Test
    void refusesAnOrdinalThatNamesNoConstant() {
        MessageBuffer message = new MessageBuffer(2).putEnum(0, WaitReason.LOCK).putByte(1, (byte) 99);
        assertEquals(WaitReason.LOCK, message.getEnum(0, WaitReason.values()));
        assertThrows(MalformedMessageException.class, () -> message.getEnum(1, WaitReason.values()));
    }
}
