/* A qemu plugin that counts the guest's instructions into the file that VOXPOST_COUNTER names.
 * The guest maps the same file, and so reads its own count. Debian ships no header for plugins;
 * these declarations are those of qemu 7.2. */
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { INLINE_ADD_U64 };
size_t qemu_plugin_tb_n_insns(const void *block);
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t id, void (*callback)(uint64_t, void *));
void qemu_plugin_register_vcpu_tb_exec_inline(void *block, int operation, void *to, uint64_t amount);

int qemu_plugin_version = 1;
static uint64_t *counter;

static void on_translation(uint64_t id, void *block) {
    (void)id;
    qemu_plugin_register_vcpu_tb_exec_inline(block, INLINE_ADD_U64, counter, qemu_plugin_tb_n_insns(block));
}

int qemu_plugin_install(uint64_t id, const void *info, int argc, char **argv) {
    (void)info, (void)argc, (void)argv;
    int file = open(getenv("VOXPOST_COUNTER"), O_RDWR);
    counter = mmap(NULL, sizeof *counter, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (counter == MAP_FAILED) return -1;
    qemu_plugin_register_vcpu_tb_trans_cb(id, on_translation);
    return 0;
}
