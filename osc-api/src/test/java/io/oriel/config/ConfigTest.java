package io.oriel.config;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.oriel.error.OrielException;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ConfigTest {
    @ParameterizedTest
    @CsvSource({"30,30000", "' 1.5 S ',1500", "500ms,500", "2 min,120000", "2m,120000", "1 Hour,3600000", "OFF,0", "0,0"
    })
    void readsTimesAsPeopleTypeThem(String typed, long millis) {
        assertEquals(
                Duration.ofMillis(millis),
                new Config(Map.of("SETTING", typed)).duration("SETTING", Duration.ofDays(1)));
    }

    @ParameterizedTest
    @ValueSource(strings = {"soon", "-1", "1e3", "5 days", "99999999999999999999"})
    void namesTheSettingAndTheValueThatItRefuses(String typed) {
        String message = assertThrows(
                        OrielException.class,
                        () -> new Config(Map.of("SETTING", typed)).duration("SETTING", Duration.ofDays(1)))
                .getMessage();
        assertTrue(message.contains("SETTING is '" + typed + "'"), message);
    }

    @Test
    void aBlankSettingMeansTheDefault() {
        Config config = new Config(Map.of("BLANK", "  ", "SPACED", " ofi "));
        assertEquals("auto", config.get("BLANK", "auto"));
        assertEquals("ofi", config.get("SPACED", "auto"));
        assertEquals(Duration.ofDays(1), config.duration("UNSET", Duration.ofDays(1)));
    }
}
