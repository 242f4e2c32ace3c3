// The protocol is specified in documentation/design-docs/ipc-protocol.md of dotnet/diagnostics.
#include "cli/diagnostics.h"

#include "base/vector.h"
#include "os/system.h"

#include <errno.h>
#include <string.h>
#include <utf8proc.h>

enum {
    HEADER_SIZE = 20,
    SIZE_OFFSET = 14,
    ATTACH_PROFILER = 0x0103, // the command set, then the command
    TIMEOUT_MS = 15000,
    RETRY_MS = 10,
};

static const char magic[SIZE_OFFSET] = "DOTNET_IPC_V1";

static const struct {
    uint32_t code;
    diagnostics_outcome outcome;
} outcomes[] = {
    {0, DIAGNOSTICS_ATTACHED},
    {0x80131375, DIAGNOSTICS_DECLINED},      // CORPROF_E_PROFILER_CANCEL_ACTIVATION
    {0x80040111, DIAGNOSTICS_NO_SUCH_CLASS}, // CLASS_E_CLASSNOTAVAILABLE
    {0x8007007E, DIAGNOSTICS_NO_LIBRARY},    // ERROR_MOD_NOT_FOUND, for any failure of dlopen
    {0x80070005, DIAGNOSTICS_NO_LIBRARY},    // ERROR_ACCESS_DENIED
    {0x800700C1, DIAGNOSTICS_NO_LIBRARY},    // ERROR_BAD_EXE_FORMAT
    {0x8013136A, DIAGNOSTICS_OCCUPIED},      // CORPROF_E_PROFILER_ALREADY_ACTIVE
    {0x80131515, DIAGNOSTICS_UNSUPPORTED},   // DS_IPC_E_NOTSUPPORTED
    {0x80131385, DIAGNOSTICS_UNSUPPORTED},   // DS_IPC_E_UNKNOWN_COMMAND
};

static void add_number(buffer *out, size_t number, size_t size) {
    for (size_t i = 0; i < size; i++)
        buffer_add(out, &(uint8_t){(uint8_t)(number >> 8 * i)}, 1);
}

// A count of UTF-16 units and then those units, a NUL the last.
static bool add_string(buffer *out, const char *text) {
    buffer units = {0};
    utf8proc_int32_t point = -1;
    for (const utf8proc_uint8_t *at = (const utf8proc_uint8_t *)text; point != 0;) {
        utf8proc_ssize_t size = utf8proc_iterate(at, -1, &point);
        if (size < 0)
            break;
        at += size;
        if (point > 0xFFFF)
            add_number(&units, 0xD800 + (((size_t)point - 0x10000) >> 10), 2);
        add_number(&units, point > 0xFFFF ? 0xDC00 + ((size_t)point & 0x3FF) : (size_t)point, 2);
    }
    add_number(out, units.size / 2, 4);
    buffer_add(out, buffer_text(&units), units.size);
    bool whole = point == 0 && !units.failed;
    buffer_free(&units);
    return whole;
}

static bool encode_attach(buffer *message, const uint8_t *class_id, const char *library) {
    buffer payload = {0};
    add_number(&payload, TIMEOUT_MS, 4);
    buffer_add(&payload, class_id, REQUEST_CLASS_ID_SIZE);
    bool whole = add_string(&payload, library);
    add_number(&payload, 0, 4); // no data for the profiler

    buffer_add(message, magic, sizeof magic);
    add_number(message, HEADER_SIZE + payload.size, 2);
    add_number(message, ATTACH_PROFILER, 4);
    buffer_add(message, buffer_text(&payload), payload.size);
    whole = whole && !payload.failed && !message->failed && message->size <= UINT16_MAX;
    buffer_free(&payload);
    return whole;
}

// Success and failure both come as a header and an HRESULT.
static int exchange(const target *process, const buffer *message, uint32_t *code) {
    channel connection;
    int error = target_connect(process, &connection);
    if (error)
        return error;
    uint8_t reply[HEADER_SIZE + sizeof *code] = {0};
    error = channel_send(connection, message->data, message->size, CHANNEL_NO_FILE, TIMEOUT_MS);
    if (!error)
        error = channel_receive(connection, reply, sizeof reply, NULL, TIMEOUT_MS);
    channel_close(connection);
    if (!error && memcmp(reply, magic, sizeof magic) != 0)
        error = EPROTO;
    *code = 0;
    for (size_t i = 0; i < sizeof *code; i++)
        *code |= (uint32_t)reply[HEADER_SIZE + i] << 8 * i;
    return error;
}

// The runtime listens before it is ready for a profiler.
static bool is_too_early(uint32_t code) {
    return code == 0x8013135B || code == 0x80131371; // NOT_YET_AVAILABLE, RUNTIME_UNINITIALIZED
}

diagnostics_answer diagnostics_attach(const target *process,
                                      const uint8_t class_id[REQUEST_CLASS_ID_SIZE],
                                      const char *library) {
    buffer message = {0};
    if (!encode_attach(&message, class_id, library)) {
        buffer_free(&message);
        return (diagnostics_answer){DIAGNOSTICS_NO_LIBRARY, 0};
    }
    diagnostics_answer answer = {DIAGNOSTICS_FAILED, 0};
    int error = exchange(process, &message, &answer.code);
    for (int waited = 0; !error && is_too_early(answer.code) && waited < TIMEOUT_MS;
         waited += RETRY_MS) {
        os_sleep_ns(RETRY_MS * MILLISECOND);
        error = exchange(process, &message, &answer.code);
    }
    buffer_free(&message);
    if (error)
        return (diagnostics_answer){DIAGNOSTICS_NO_ANSWER, (uint32_t)error};
    for (size_t i = 0; i < COUNT_OF(outcomes); i++)
        if (outcomes[i].code == answer.code)
            answer.outcome = outcomes[i].outcome;
    return answer;
}

void diagnostics_parse_class_id(const char *text, uint8_t class_id[REQUEST_CLASS_ID_SIZE]) {
    // Where each byte's digits stand: the first three groups are little-endian numbers.
    static const uint8_t places[] = {7, 5, 3, 1, 12, 10, 17, 15, 20, 22, 25, 27, 29, 31, 33, 35};
    for (size_t i = 0; i < REQUEST_CLASS_ID_SIZE; i++)
        class_id[i] = (uint8_t)strtoul((char[]){text[places[i]], text[places[i] + 1], 0}, NULL, 16);
}
