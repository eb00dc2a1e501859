package io.oriel.codegen;

import java.io.IOException;
import java.io.InputStream;
import java.lang.constant.ConstantDescs;
import java.lang.invoke.MethodHandles;
import java.util.Objects;

/**
 * Makes a family of kernels from one template class. Each copy of the template is a hidden class with its own constant
 * and its own type profile, so the JIT compiles the copy as if it had been written out by hand, whatever ran before.
 *
 * <p>A template must have no nested classes or lambdas. It reads its constant into a static final field.
 */
public final class ClassSpecializer {
    private ClassSpecializer() {}

    /** Returns an instance of a new copy of {@code template}, which is in the package of {@code lookup}. */
    public static <T> T instantiate(
            MethodHandles.Lookup lookup, Class<? extends T> template, Class<T> family, Object constant) {
        try (InputStream code = template.getResourceAsStream(template.getSimpleName() + ".class")) {
            Class<?> copy = lookup.defineHiddenClassWithClassData(
                            Objects.requireNonNull(code).readAllBytes(), constant, true)
                    .lookupClass();
            var constructor = copy.getDeclaredConstructor();
            return family.cast(lookup.unreflectConstructor(constructor).invoke());
        } catch (IOException | ReflectiveOperationException e) {
            throw new LinkageError("cannot copy " + template, e);
        } catch (RuntimeException | Error e) {
            throw e;
        } catch (Throwable e) {
            throw new LinkageError("cannot construct a copy of " + template, e);
        }
    }

    /** Returns the constant of the copy that created {@code lookup}. */
    public static <T> T constant(MethodHandles.Lookup lookup, Class<T> type) {
        try {
            return Objects.requireNonNull(MethodHandles.classData(lookup, ConstantDescs.DEFAULT_NAME, type));
        } catch (IllegalAccessException e) {
            throw new LinkageError("not a template's own lookup", e);
        }
    }
}
