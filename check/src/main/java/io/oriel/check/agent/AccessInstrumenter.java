package io.oriel.check.agent;

import static java.lang.constant.ConstantDescs.CD_Object;
import static java.lang.constant.ConstantDescs.CD_boolean;
import static java.lang.constant.ConstantDescs.CD_int;
import static java.lang.constant.ConstantDescs.CD_long;
import static java.lang.constant.ConstantDescs.CD_void;

import io.oriel.check.recording.SiteNames;
import java.lang.classfile.Attributes;
import java.lang.classfile.ClassModel;
import java.lang.classfile.CodeBuilder;
import java.lang.classfile.CodeElement;
import java.lang.classfile.CodeModel;
import java.lang.classfile.MethodModel;
import java.lang.classfile.Opcode;
import java.lang.classfile.TypeKind;
import java.lang.classfile.attribute.CodeAttribute;
import java.lang.classfile.instruction.ArrayLoadInstruction;
import java.lang.classfile.instruction.ArrayStoreInstruction;
import java.lang.classfile.instruction.InvokeInstruction;
import java.lang.classfile.instruction.LineNumber;
import java.lang.classfile.instruction.StackInstruction;
import java.lang.constant.ClassDesc;
import java.lang.constant.MethodTypeDesc;
import java.nio.Buffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Copies the code of one method, and puts a call of {@link AccessHooks} before each instruction that matters. The instructions themselves stay as they are. */
final class AccessInstrumenter {
    private static final ClassDesc HOOKS = ClassDesc.of(AccessHooks.class.getName());
    private static final Set<String> WINDOWS =
            Set.of("io/oriel/Window", "io/oriel/WindowContext", "io/oriel/WindowOperations", "mpi/Win");
    private static final Pattern OPERATION = Pattern.compile(
            "(?i)r?(put|get|accumulate|getAccumulate)(Int|Long|Float|Double|Notify|Scaled)?|fetchAndOp|compareAndSwap|gather|scatter.*|lock(All)?");
    private static final String AWAIT_NOTIFICATIONS = "awaitNotifications";

    private final String className;
    private final String methodName;
    private final @Nullable String file;
    private final CodeBuilder out;

    /** Operands are set aside in the local variables from this one on, two for each. */
    private int scratch;

    private int line = -1;

    AccessInstrumenter(String className, ClassModel type, MethodModel method, CodeBuilder out) {
        this.className = className;
        this.out = out;
        methodName = method.methodName().stringValue();
        file = type.findAttribute(Attributes.sourceFile())
                .map(source -> source.sourceFile().stringValue())
                .orElse(null);
    }

    /** A static initialiser is left alone, because its tables could make it too long. */
    static boolean hasWork(MethodModel method) {
        return !method.methodName().equalsString("<clinit>")
                && method.code().stream().flatMap(CodeModel::elementStream).anyMatch(element -> switch (element) {
                    case ArrayLoadInstruction load -> load.typeKind() != TypeKind.REFERENCE;
                    case ArrayStoreInstruction store -> store.typeKind() != TypeKind.REFERENCE;
                    case InvokeInstruction call ->
                        WINDOWS.contains(ownerOf(call)) || elementCall(call) != null || bulkCall(call) != null;
                    default -> false;
                });
    }

    void instrument(CodeModel code) {
        scratch = ((CodeAttribute) code).maxLocals();
        List<CodeElement> elements = code.elementList();
        for (int i = 0; i < elements.size(); i++) {
            switch (elements.get(i)) {
                case LineNumber number -> line = number.line();
                case ArrayLoadInstruction load
                when load.typeKind() != TypeKind.REFERENCE -> beforeElement(load.typeKind(), false);
                case ArrayStoreInstruction store
                when store.typeKind() != TypeKind.REFERENCE -> {
                    out.storeLocal(store.typeKind(), scratch);
                    beforeElement(store.typeKind(), true);
                    out.loadLocal(store.typeKind(), scratch);
                }
                case InvokeInstruction call -> beforeCall(call, elements.get(Math.min(i + 1, elements.size() - 1)));
                default -> {}
            }
            out.with(elements.get(i));
        }
    }

    private void beforeElement(TypeKind kind, boolean writes) {
        out.dup2()
                .loadConstant(ElementCall.bytesOf(kind))
                .loadConstant(AccessHooks.addSlots(site(writes ? "store" : "load"), writes));
        hook("element", CD_Object, CD_int, CD_int, CD_int);
    }

    private void beforeCall(InvokeInstruction call, CodeElement next) {
        String name = call.name().stringValue();
        ElementCall element = elementCall(call);
        BulkCall bulk = bulkCall(call);
        if (element != null) {
            withOperands(call, operands -> callAccess(element, operands));
        } else if (bulk != null) {
            withOperands(call, operands -> callBulk(bulk, name, operands));
        } else if (WINDOWS.contains(ownerOf(call)) && name.equals(AWAIT_NOTIFICATIONS)) {
            out.loadConstant(next instanceof StackInstruction pop && pop.opcode() == Opcode.POP2 ? 1 : 0);
            hook("awaitingNotifications", CD_boolean);
        } else if (WINDOWS.contains(ownerOf(call)) && OPERATION.matcher(name).matches()) {
            out.loadConstant(site(name));
            hook("calling", CD_int);
        }
    }

    /** Sets a call's operands aside, emits some code, and puts them back. The receiver stays on the stack too, so that an exception can still name it. */
    private void withOperands(InvokeInstruction call, Consumer<List<TypeKind>> code) {
        int first = call.opcode() == Opcode.INVOKESTATIC ? 0 : 1;
        List<TypeKind> operands = new ArrayList<>(Collections.nCopies(first, TypeKind.REFERENCE));
        call.typeSymbol().parameterList().forEach(parameter -> operands.add(TypeKind.from(parameter)));
        for (int i = operands.size() - 1; i >= 0; i--) {
            (i < first ? out.dup() : out).storeLocal(operands.get(i), scratch + 2 * i);
        }
        code.accept(operands);
        for (int i = first; i < operands.size(); i++) {
            load(operands, i);
        }
    }

    private void callAccess(ElementCall element, List<TypeKind> operands) {
        load(operands, 0);
        if (element.index() == ElementCall.RELATIVE) {
            load(operands, 0)
                    .invokestatic(HOOKS, "position", MethodTypeDesc.of(CD_int, ClassDesc.of(Buffer.class.getName())))
                    .i2l();
        } else {
            load(operands, element.index()).conversion(operands.get(element.index()), TypeKind.LONG);
        }
        out.loadConstant((long) element.scale())
                .lmul()
                .loadConstant((long) element.bytes())
                .loadConstant(AccessHooks.addSlots(site(element.writes() ? "store" : "load"), element.writes()));
        hook("access", CD_Object, CD_long, CD_long, CD_int);
    }

    /** Only references, indices and lengths are passed on. */
    private void callBulk(BulkCall bulk, String name, List<TypeKind> operands) {
        out.loadConstant(operands.size()).anewarray(CD_Object);
        for (int i = 0; i < operands.size(); i++) {
            TypeKind kind = operands.get(i);
            if (kind == TypeKind.REFERENCE || kind == TypeKind.INT || kind == TypeKind.LONG) {
                out.dup().loadConstant(i);
                load(operands, i);
                if (kind != TypeKind.REFERENCE) {
                    ClassDesc box = ClassDesc.of(kind == TypeKind.INT ? Integer.class.getName() : Long.class.getName());
                    out.invokestatic(box, "valueOf", MethodTypeDesc.of(box, kind.upperBound()));
                }
                out.aastore();
            }
        }
        out.loadConstant(bulk.ordinal()).loadConstant(AccessHooks.addSlots(site("bulk " + name), false, true, false));
        hook("bulk", CD_Object.arrayType(), CD_int, CD_int);
    }

    private CodeBuilder load(List<TypeKind> operands, int index) {
        return out.loadLocal(operands.get(index), scratch + 2 * index);
    }

    private void hook(String name, ClassDesc... parameters) {
        out.invokestatic(HOOKS, name, MethodTypeDesc.of(CD_void, parameters));
    }

    private int site(String action) {
        return SiteNames.idOf(SiteNames.site(action, className, methodName, file, line));
    }

    private static String ownerOf(InvokeInstruction call) {
        return call.owner().asInternalName();
    }

    private static @Nullable ElementCall elementCall(InvokeInstruction call) {
        return ElementCall.of(ownerOf(call), call.name().stringValue(), call.typeSymbol());
    }

    private static @Nullable BulkCall bulkCall(InvokeInstruction call) {
        return BulkCall.of(ownerOf(call), call.name().stringValue(), call.typeSymbol());
    }
}
