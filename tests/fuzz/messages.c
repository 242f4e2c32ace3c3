// What arrives over a connection: the runtime's reply to the command, and the command's request to
// the agent. Each comes from a pair of sockets of this process's own.
#include "target.h"

#include "cli/diagnostics.h"
#include "recording/options.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

static int ends[2];
static bool is_connected;

// The peer has said this and no more, but still listens.
static channel open_pair(il_bytes said) {
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends) != 0 ||
        write(ends[1], said.data, said.size) < 0 || shutdown(ends[1], SHUT_WR) != 0)
        abort();
    return (channel){ends[0]};
}

int connect_once(const target *process, channel *connection) __asm__("__wrap_target_connect");

int connect_once(const target *process, channel *connection) {
    (void)process;
    if (is_connected)
        return ECONNREFUSED;
    is_connected = true;
    *connection = (channel){ends[0]};
    return 0;
}

static bool run_reply(il_bytes input) {
    open_pair(input);
    is_connected = false;
    const uint8_t class_id[REQUEST_CLASS_ID_SIZE] = {0};
    diagnostics_answer answer = diagnostics_attach(&(target){0}, class_id, "agent");
    close(ends[1]);
    return answer.outcome != DIAGNOSTICS_NO_ANSWER;
}

const fuzz_target fuzz_reply = {.name = "reply", .run = run_reply};

// Options that were read must come back the same from their own text.
static bool read_options(const char *text) {
    recording_options options[2] = {0};
    buffer encoded[2] = {0};
    bool is_sound = true;
    for (size_t i = 0; i < 2 && is_sound; i++) {
        is_sound = recording_options_decode(i ? buffer_text(encoded) : text, &options[i], NULL);
        assert(is_sound || i == 0);
        recording_options_encode(&options[i], &encoded[i]);
    }
    assert(!is_sound || strcmp(buffer_text(&encoded[0]), buffer_text(&encoded[1])) == 0);
    for (size_t i = 0; i < 2; i++) {
        recording_options_free(&options[i]);
        buffer_free(&encoded[i]);
    }
    return is_sound;
}

// As a message, and as the text of one, whose size a mutation would seldom keep right.
static bool run_request(il_bytes input) {
    buffer text = {0};
    channel connection = open_pair(input);
    if (request_receive(connection, &text, NULL, 0) != 0)
        buffer_add(&text, input.data, input.size);
    channel_close(connection);
    close(ends[1]);
    bool is_sound = read_options(buffer_text(&text));
    buffer_free(&text);
    return is_sound;
}

static void extract_request(il_bytes options) {
    fuzz_add_seed(options);
    channel connection = open_pair((il_bytes){(const uint8_t *)"", 0});
    request_send(connection, (const char *)options.data, CHANNEL_NO_FILE);
    uint8_t message[4096];
    ssize_t size = read(ends[1], message, sizeof message);
    assert(size > 0);
    fuzz_add_seed((il_bytes){message, (size_t)size});
}

const fuzz_target fuzz_request = {
    .name = "request", .run = run_request, .extract = extract_request};
