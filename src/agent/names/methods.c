// The C# compiler gives what it generates names of the form <Source>Kind, where Source is the
// member that the code was written in:
//
//     <Load>d__4          the state machine of an async method or iterator
//     <Main>b__0_1        a lambda
//     <Main>g__Inner|0_0  a local function
//     <Main>$             top-level statements
//     <Main>              the entry point that starts an async Main and waits for it
//     <>f__Anonymous…     an anonymous type
//     <>c, <>c__Display…  a type that holds lambdas

#include "agent/names/names.h"

#include "base/vector.h"

#include <string.h>

enum {
    SPECIAL_NAME = 0x800,
    MAX_METHODS = 4096,
    MAX_NESTING = 32, // of generated names, each of which takes a frame of some thread's stack
};

static const char *const state_machine_attributes[] = {
    "System.Runtime.CompilerServices.AsyncStateMachineAttribute",
    "System.Runtime.CompilerServices.IteratorStateMachineAttribute",
    "System.Runtime.CompilerServices.AsyncIteratorStateMachineAttribute",
};

static const char *const accessors[] = {"get_", "set_", "add_", "remove_"};

// Returns the Kind of a generated name, or NULL for any other name.
static const char *generated_kind(const char *name) {
    int depth = 0;
    for (const char *c = name; name[0] == '<' && *c && depth <= MAX_NESTING; c++) {
        depth += (*c == '<') - (*c == '>');
        if (!depth)
            return c + 1;
    }
    return NULL;
}

// Whether the attribute's argument, a type's name, ends with `+machine`. Two zero bytes follow it.
static bool names_machine(clr_blob arguments, const buffer *machine) {
    size_t at = arguments.size < 2 ? 0 : arguments.size - 2;
    for (size_t left = machine->size; left; left--) {
        if (!at || arguments.bytes[--at] != (uint8_t)machine->data[left - 1])
            return false;
        at -= at && arguments.bytes[at - 1] == '\\'; // commas and brackets are escaped there
    }
    return at && arguments.bytes[at - 1] == '+';
}

// The method of `type` whose body the compiler moved into `machine`, or 0.
static clr_token find_source_method(clr_metadata *metadata, clr_token type, const buffer *machine) {
    clr_token *methods = malloc(MAX_METHODS * sizeof *methods);
    size_t count = methods ? clr_metadata_methods(metadata, type, methods, MAX_METHODS) : 0;
    clr_token found = 0;
    clr_blob arguments;
    for (size_t a = 0; a < COUNT_OF(state_machine_attributes) && !found; a++)
        for (size_t m = 0; m < count && !found; m++)
            if (clr_metadata_attribute(metadata, methods[m], state_machine_attributes[a],
                                       &arguments) &&
                names_machine(arguments, machine))
                found = methods[m];
    free(methods);
    return found;
}

// If the scope is a state machine's MoveNext, moves it to the method in the source. The machine's
// type arguments are those of that method's type, and then the method's own.
static bool move_to_source_method(names_scope *scope) {
    buffer machine = {0};
    clr_token enclosing = 0;
    clr_token source = 0;
    if (clr_metadata_type(scope->metadata, scope->type, &machine, &enclosing) && enclosing)
        source = find_source_method(scope->metadata, enclosing, &machine);
    const char *arity = strrchr(buffer_text(&machine), '`');
    unsigned long own = arity ? strtoul(arity + 1, NULL, 10) : 0;
    buffer_free(&machine);
    if (!source)
        return false;
    names_arguments *all = &scope->type_arguments;
    if (own <= all->count) {
        all->count -= (uint32_t)own;
        scope->method_arguments.count = (uint32_t)own;
        memcpy((void *)scope->method_arguments.items, (const void *)(all->items + all->count),
               own * sizeof *all->items);
    }
    scope->method = source;
    return true;
}

// Gives the bare name of the type in the source that holds `type`, and returns that type.
static clr_token source_type(clr_metadata *metadata, clr_token type, buffer *name) {
    for (int nesting = 0;; nesting++) {
        clr_token enclosing = 0;
        buffer_truncate(name, 0);
        clr_metadata_type(metadata, type, name, &enclosing);
        if (!enclosing || nesting == 8 || strncmp(buffer_text(name), "<>c", 3) != 0)
            break;
        type = enclosing;
    }
    buffer_truncate(name, strcspn(buffer_text(name), "`"));
    return type;
}

static void add_member(buffer *out, const char *name, const char *type, bool may_be_accessor) {
    const char *kind = generated_kind(name);
    if (kind && (kind[0] == 'b' || kind[0] == 'g' || kind[0] == '$' || !kind[0])) {
        buffer source = {0};
        buffer_add(&source, name + 1, (size_t)(kind - name - 2));
        add_member(out, buffer_text(&source), type, true);
        buffer_free(&source);
        if (strncmp(kind, "b__", 3) == 0)
            buffer_format(out, ".lambda#%lu", strtoul(strrchr(kind, '_') + 1, NULL, 10) + 1);
        else if (strncmp(kind, "g__", 3) == 0)
            buffer_format(out, ".%.*s", (int)strcspn(kind + 3, "|"), kind + 3);
        else if (!kind[0])
            buffer_add_text(out, ".entry");
        return;
    }
    if (strcmp(name, ".ctor") == 0 || strcmp(name, ".cctor") == 0) {
        buffer_format(out, "%s%s", name[2] == 'c' ? "static " : "",
                      strrchr(type, '.') ? strrchr(type, '.') + 1 : type);
        return;
    }
    // An explicit implementation has its interface's full name in front.
    const char *member = strrchr(name, '.') ? strrchr(name, '.') + 1 : name;
    const char *interface = name;
    for (const char *c = name; c + 1 < member && *c != '<'; c++)
        interface = *c == '.' ? c + 1 : interface;
    buffer_add(out, interface, (size_t)(member - interface));
    for (size_t i = 0; may_be_accessor && i < COUNT_OF(accessors); i++) {
        size_t size = strlen(accessors[i]);
        if (strncmp(member, accessors[i], size) == 0) {
            buffer_format(out, "%s.%.*s", member + size, (int)size - 1, member);
            return;
        }
    }
    buffer_add_text(out, member);
}

bool names_add_generated_type(buffer *out, const char *name) {
    static const char closure[] = "c__DisplayClass", anonymous[] = "f__AnonymousType";
    const char *kind = generated_kind(name);
    bool is_anonymous = kind && strncmp(kind, anonymous, sizeof anonymous - 1) == 0;
    if (!kind || (kind[0] != 'c' && kind[0] != 'd' && !is_anonymous))
        return false;
    if (is_anonymous) {
        buffer_format(out, "anonymous#%lu", strtoul(kind + sizeof anonymous - 1, NULL, 10));
    } else if (kind[0] == 'd') {
        buffer source = {0};
        buffer_add(&source, name + 1, (size_t)(kind - name - 2));
        add_member(out, buffer_text(&source), "", true);
        buffer_add_text(out, ".state");
        buffer_free(&source);
    } else if (strncmp(kind, closure, sizeof closure - 1) == 0) {
        kind += sizeof closure - 1;
        buffer_format(out, NAMES_CLOSURE "%.*s", (int)strcspn(kind, "`"), kind);
    } else {
        buffer_add_text(out, "lambdas");
    }
    return true;
}

static void add_method_arguments(buffer *out, const names_scope *scope) {
    for (uint32_t i = 0;; i++) {
        size_t size = out->size;
        buffer_add_text(out, i ? ", " : "<");
        if (!names_add_argument(out, scope->metadata, scope->method, &scope->method_arguments, i)) {
            buffer_truncate(out, size);
            buffer_add_text(out, i ? ">" : "");
            return;
        }
    }
}

static bool read_method(names_scope *scope, buffer *name, clr_method_info *info) {
    buffer_truncate(name, 0);
    bool is_found = clr_metadata_method(scope->metadata, scope->method, name, info);
    scope->type = is_found ? info->owner : 0;
    return is_found;
}

bool names_add_method(buffer *out, names_scope scope, names_method *about) {
    buffer name = {0};
    buffer type_name = {0};
    clr_method_info info;
    bool is_found = read_method(&scope, &name, &info);
    about->is_resumable =
        is_found && strcmp(buffer_text(&name), "MoveNext") == 0 && move_to_source_method(&scope);
    if (about->is_resumable)
        is_found = read_method(&scope, &name, &info);
    if (is_found) {
        clr_token type = source_type(scope.metadata, scope.type, &type_name);
        names_add_type(out, scope.metadata, type, &scope.type_arguments, NAMES_DECLARING);
        buffer_add_text(out, ".");
        add_member(out, buffer_text(&name), buffer_text(&type_name),
                   info.attributes & SPECIAL_NAME);
        add_method_arguments(out, &scope);
        about->size_to_parameters = out->size;
        names_add_parameters(out, &scope, info.signature);
    }
    buffer_free(&name);
    buffer_free(&type_name);
    return is_found;
}
