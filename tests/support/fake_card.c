/*
 * A sound card for tests: a capture plugin and a control plugin for the real libasound.
 *
 * Files in one folder drive it, and may change while it runs:
 *   card      "CHANNELS BITS RATE SPEED LOOP". Absent: the card is unplugged. SPEED is the ratio of
 *             its clock to the true one, or 0 to deliver as fast as it is read.
 *   audio     interleaved 32-bit samples, played once (or in a loop); append to play more
 *   position  bytes of `audio` played so far, so that a reopened card goes on from there
 *   room      samples played, in a loop, whenever `audio` has run out
 *   busy, stall, broken, overrun   while present, that fault (overrun happens once)
 *   patient   while present, the clock waits for a late reader, so the card never overruns
 *   mixer/NAME   "KIND MAXIMUM VALUE" for the control NAME; KIND is b, i or e
 */
#include <alsa/asoundlib.h>
#include <alsa/control_external.h>
#include <alsa/pcm_external.h>
#include <dirent.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/timerfd.h>

typedef struct {
    snd_pcm_ioplug_t io;
    int folder, audio, room, loop;
    off_t *position, room_position;
    double speed, start_s;
    long taken, produced;
} Microphone;

static double now_s(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + time.tv_nsec * 1e-9;
}

static int has(int folder, const char *name) { return faccessat(folder, name, F_OK, 0) == 0; }

static int open_folder(snd_config_t *conf) {
    snd_config_t *node;
    const char *path;
    if (snd_config_search(conf, "folder", &node) || snd_config_get_string(node, &path)) return -1;
    int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder >= 0 && has(folder, "card")) return folder;
    close(folder);
    return -1;
}

static void read_text(int folder, const char *name, char text[128]) {
    int file = openat(folder, name, O_RDONLY);
    ssize_t length = read(file, text, 127);
    text[length > 0 ? length : 0] = 0;
    close(file);
}

/* Like a card's interrupt, the timer fires once a period, just after the period is complete. */
static int start(snd_pcm_ioplug_t *io) {
    Microphone *mic = io->private_data;
    long period_ns = 1e9 * io->period_size / io->rate / (mic->speed ? mic->speed : 100);
    struct itimerspec timer = {{0, period_ns}, {0, period_ns + 500000}};
    mic->start_s = now_s();
    mic->taken = mic->produced = 0;
    return timerfd_settime(io->poll_fd, 0, &timer, NULL);
}

static int stop(snd_pcm_ioplug_t *io) { return 0; }

static snd_pcm_sframes_t pointer(snd_pcm_ioplug_t *io) {
    Microphone *mic = io->private_data;
    if (io->state != SND_PCM_STATE_RUNNING) return 0;
    if (unlinkat(mic->folder, "overrun", 0) == 0) return -EPIPE;
    if (!has(mic->folder, "stall")) {
        long periods = (now_s() - mic->start_s) * io->rate * mic->speed / io->period_size;
        mic->produced = mic->speed ? periods * io->period_size : mic->taken + io->period_size;
    }
    long late = mic->produced - mic->taken - (long)io->buffer_size / 2;
    if (late > 0 && mic->speed && has(mic->folder, "patient")) {
        mic->produced -= late;
        mic->start_s += (late - (double)io->period_size) / io->rate / mic->speed;
    }
    if (mic->produced - mic->taken >= (long)io->buffer_size) return -EPIPE;
    return mic->produced % io->buffer_size;
}

static size_t play(int file, off_t *position, int loop, char *out, size_t wanted) {
    size_t done = 0;
    while (done < wanted) {
        ssize_t got = pread(file, out + done, wanted - done, *position);
        if (got <= 0 && !(loop && *position)) break;
        *position = got > 0 ? *position + got : 0;
        done += got > 0 ? got : 0;
    }
    return done;
}

static snd_pcm_sframes_t transfer(snd_pcm_ioplug_t *io, const snd_pcm_channel_area_t *areas,
                                  snd_pcm_uframes_t offset, snd_pcm_uframes_t frames) {
    Microphone *mic = io->private_data;
    if (!has(mic->folder, "card")) return -ENODEV;
    if (has(mic->folder, "broken")) return -EIO;
    size_t count = frames * io->channels, bytes = count * sizeof(int32_t);
    int32_t *samples = calloc(1, bytes);
    size_t done = play(mic->audio, mic->position, mic->loop, (char *)samples, bytes);
    play(mic->room, &mic->room_position, 1, (char *)samples + done, bytes - done);
    void *out = (char *)areas->addr + offset * areas->step / 8;
    if (io->format == SND_PCM_FORMAT_S32_LE) memcpy(out, samples, bytes);
    else for (size_t i = 0; i < count; i++) ((int16_t *)out)[i] = samples[i] >> 16;
    free(samples);
    mic->taken += frames;
    return frames;
}

static int revents(snd_pcm_ioplug_t *io, struct pollfd *fds, unsigned count, unsigned short *out) {
    uint64_t ticks;
    *out = read(io->poll_fd, &ticks, sizeof ticks) > 0 ? POLLIN : 0;
    return 0;
}

static int close_microphone(snd_pcm_ioplug_t *io) {
    Microphone *mic = io->private_data;
    munmap(mic->position, sizeof(off_t));
    close(mic->folder), close(mic->audio), close(mic->room), close(io->poll_fd);
    free(mic);
    return 0;
}

static const snd_pcm_ioplug_callback_t microphone_calls = {
    .start = start, .stop = stop, .pointer = pointer, .transfer = transfer,
    .poll_revents = revents, .close = close_microphone};

/* Where the folder is read-only, as in a sandboxed service, each opening starts afresh. */
static off_t *map_position(int folder) {
    int file = openat(folder, "position", O_RDWR);
    int flags = file < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED;
    off_t *position = mmap(NULL, sizeof(off_t), PROT_READ | PROT_WRITE, flags, file, 0);
    close(file);
    return position;
}

SND_PCM_PLUGIN_DEFINE_FUNC(fakecard) {
    int folder = open_folder(conf);
    if (folder < 0) return -ENODEV;
    if (has(folder, "busy")) return close(folder), -EBUSY;
    Microphone *mic = calloc(1, sizeof *mic);
    unsigned channels, bits, rate, access = SND_PCM_ACCESS_RW_INTERLEAVED;
    char text[128];
    read_text(folder, "card", text);
    if (sscanf(text, "%u %u %u %lf %d", &channels, &bits, &rate, &mic->speed, &mic->loop) != 5)
        return free(mic), close(folder), -ENODEV;
    unsigned format = bits == 16 ? SND_PCM_FORMAT_S16_LE : SND_PCM_FORMAT_S32_LE;
    mic->folder = folder;
    mic->audio = openat(folder, "audio", O_RDONLY | O_CLOEXEC);
    mic->room = openat(folder, "room", O_RDONLY | O_CLOEXEC);
    mic->position = map_position(folder);
    mic->io = (snd_pcm_ioplug_t){
        .version = SND_PCM_IOPLUG_VERSION, .name = "fake card", .callback = &microphone_calls,
        .private_data = mic, .poll_events = POLLIN,
        .poll_fd = timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC)};
    int error = snd_pcm_ioplug_create(&mic->io, name, stream, mode);
    if (error < 0) return error;
    snd_pcm_ioplug_set_param_list(&mic->io, SND_PCM_IOPLUG_HW_ACCESS, 1, &access);
    snd_pcm_ioplug_set_param_list(&mic->io, SND_PCM_IOPLUG_HW_FORMAT, 1, &format);
    snd_pcm_ioplug_set_param_list(&mic->io, SND_PCM_IOPLUG_HW_CHANNELS, 1, &channels);
    snd_pcm_ioplug_set_param_list(&mic->io, SND_PCM_IOPLUG_HW_RATE, 1, &rate);
    *pcmp = mic->io.pcm;
    return 0;
}
SND_PCM_PLUGIN_SYMBOL(fakecard);

typedef struct {
    snd_ctl_ext_t ext;
    int folder, count;
    struct dirent **files;
} Mixer;

typedef struct { char kind; long maximum, value; } Control;

static Control load(snd_ctl_ext_t *ext, snd_ctl_ext_key_t key) {
    Mixer *mixer = ext->private_data;
    Control control = {0};
    char text[128];
    read_text(mixer->folder, mixer->files[key]->d_name, text);
    sscanf(text, "%c %ld %ld", &control.kind, &control.maximum, &control.value);
    return control;
}

static int save(snd_ctl_ext_t *ext, snd_ctl_ext_key_t key, long value) {
    Mixer *mixer = ext->private_data;
    Control control = load(ext, key);
    int file = openat(mixer->folder, mixer->files[key]->d_name, O_WRONLY | O_TRUNC);
    if (file < 0) return -errno;
    dprintf(file, "%c %ld %ld", control.kind, control.maximum, value);
    close(file);
    return 1;
}

static int count_controls(snd_ctl_ext_t *ext) { return ((Mixer *)ext->private_data)->count; }

static int list_control(snd_ctl_ext_t *ext, unsigned offset, snd_ctl_elem_id_t *id) {
    snd_ctl_elem_id_set_interface(id, SND_CTL_ELEM_IFACE_MIXER);
    snd_ctl_elem_id_set_name(id, ((Mixer *)ext->private_data)->files[offset]->d_name);
    return 0;
}

static snd_ctl_ext_key_t find_control(snd_ctl_ext_t *ext, const snd_ctl_elem_id_t *id) {
    Mixer *mixer = ext->private_data;
    for (int key = 0; key < mixer->count; key++)
        if (!strcmp(mixer->files[key]->d_name, snd_ctl_elem_id_get_name(id))) return key;
    return SND_CTL_EXT_KEY_NOT_FOUND;
}

static int attributes(snd_ctl_ext_t *ext, snd_ctl_ext_key_t key, int *type, unsigned *access,
                      unsigned *count) {
    char kind = load(ext, key).kind;
    *type = kind == 'b'   ? SND_CTL_ELEM_TYPE_BOOLEAN
            : kind == 'e' ? SND_CTL_ELEM_TYPE_ENUMERATED
                          : SND_CTL_ELEM_TYPE_INTEGER;
    *access = SND_CTL_EXT_ACCESS_READWRITE;
    *count = 2; /* stereo, with both sides tied */
    return 0;
}

static int range(snd_ctl_ext_t *ext, snd_ctl_ext_key_t key, long *low, long *high, long *step) {
    return *low = 0, *high = load(ext, key).maximum, *step = 0, 0;
}
static int items(snd_ctl_ext_t *ext, snd_ctl_ext_key_t key, unsigned *count) {
    return *count = load(ext, key).maximum + 1, 0;
}
static int item_name(snd_ctl_ext_t *ext, snd_ctl_ext_key_t key, unsigned item, char *name,
                     size_t size) {
    return snprintf(name, size, "Choice %u", item), 0;
}
static int read_integer(snd_ctl_ext_t *ext, snd_ctl_ext_key_t key, long *values) {
    return values[0] = values[1] = load(ext, key).value, 0;
}
static int read_item(snd_ctl_ext_t *ext, snd_ctl_ext_key_t key, unsigned *values) {
    return values[0] = values[1] = load(ext, key).value, 0;
}
static int write_integer(snd_ctl_ext_t *ext, snd_ctl_ext_key_t key, long *values) {
    return save(ext, key, values[1]);
}
static int write_item(snd_ctl_ext_t *ext, snd_ctl_ext_key_t key, unsigned *values) {
    return save(ext, key, values[1]);
}

static const snd_ctl_ext_callback_t mixer_calls = {
    .elem_count = count_controls, .elem_list = list_control, .find_elem = find_control,
    .get_attribute = attributes, .get_integer_info = range, .get_enumerated_info = items,
    .get_enumerated_name = item_name, .read_integer = read_integer, .read_enumerated = read_item,
    .write_integer = write_integer, .write_enumerated = write_item};

static int visible(const struct dirent *file) { return file->d_name[0] != '.'; }

/* Only amixer opens this, and it exits at once, so nothing is freed. */
SND_CTL_PLUGIN_DEFINE_FUNC(fakecard) {
    int folder = open_folder(conf);
    if (folder < 0) return -ENODEV;
    Mixer *mixer = calloc(1, sizeof *mixer);
    mixer->folder = openat(folder, "mixer", O_RDONLY | O_DIRECTORY);
    mixer->count = scandirat(folder, "mixer", &mixer->files, visible, alphasort);
    mixer->ext = (snd_ctl_ext_t){
        .version = SND_CTL_EXT_VERSION, .id = "fake", .name = "fake card", .poll_fd = -1,
        .callback = &mixer_calls, .private_data = mixer};
    int error = snd_ctl_ext_create(&mixer->ext, name, mode);
    if (error < 0) return error;
    *handlep = mixer->ext.handle;
    return 0;
}
SND_CTL_PLUGIN_SYMBOL(fakecard);
