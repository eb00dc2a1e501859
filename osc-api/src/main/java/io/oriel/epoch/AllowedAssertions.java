package io.oriel.epoch;

import io.oriel.Assertion;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The set of assertions that one synchronisation call takes, as a bit for each. */
public record AllowedAssertions(int allowed) {
    public static final AllowedAssertions FENCE =
            of(Assertion.NO_PRECEDE, Assertion.NO_PUT, Assertion.NO_STORE, Assertion.NO_SUCCEED);
    public static final AllowedAssertions POST = of(Assertion.NO_CHECK, Assertion.NO_PUT, Assertion.NO_STORE);
    public static final AllowedAssertions ACCESS = of(Assertion.NO_CHECK);

    private static AllowedAssertions of(Assertion... assertions) {
        int bits = 0;
        for (Assertion assertion : assertions) {
            bits |= 1 << assertion.ordinal();
        }
        return new AllowedAssertions(bits);
    }

    /** Throws unless all given assertions are allowed, and tells whether the sought one is among them. */
    public boolean check(@Nullable Assertion @Nullable [] given, Assertion sought) {
        if (given == null) {
            throw notAllowed(null);
        }
        boolean found = false;
        for (Assertion assertion : given) {
            if (assertion == null || !allows(assertion)) {
                throw notAllowed(assertion);
            }
            found |= assertion == sought;
        }
        return found;
    }

    private boolean allows(Assertion assertion) {
        return (allowed >> assertion.ordinal() & 1) != 0;
    }

    private OrielException notAllowed(@Nullable Assertion assertion) {
        List<Assertion> taken =
                Stream.of(Assertion.values()).filter(this::allows).toList();
        return new OrielException(ErrorClass.ASSERT, "the call takes the assertions " + taken + ", not " + assertion);
    }
}
