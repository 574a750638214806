/* A qemu plugin that counts the guest's instructions into the file that VOXPOST_COUNTER names.
 * The guest maps the same file, and so reads its own counts. Debian ships no header for plugins;
 * these declarations are those of qemu 7.2. */
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { INLINE_ADD_U64, INSTRUCTION_BYTES = 4 };
size_t qemu_plugin_tb_n_insns(const void *block);
uint64_t qemu_plugin_tb_vaddr(const void *block);
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t id, void (*callback)(uint64_t, void *));
void qemu_plugin_register_vcpu_tb_exec_inline(void *block, int operation, void *to, uint64_t amount);

int qemu_plugin_version = 1;

static struct {
    uint64_t instructions;
    uint64_t watched; /* set by the guest: the address from which on blocks are counted singly */
    struct { uint64_t runs, length; } blocks[]; /* by their first instruction */
} *counts;
static uint64_t slots;

static void on_translation(uint64_t id, void *block) {
    (void)id;
    const uint64_t length = qemu_plugin_tb_n_insns(block);
    const uint64_t slot = (qemu_plugin_tb_vaddr(block) - counts->watched) / INSTRUCTION_BYTES;
    qemu_plugin_register_vcpu_tb_exec_inline(block, INLINE_ADD_U64, &counts->instructions, length);
    if (!counts->watched || slot >= slots) return;
    counts->blocks[slot].length = length;
    qemu_plugin_register_vcpu_tb_exec_inline(block, INLINE_ADD_U64, &counts->blocks[slot].runs, 1);
}

int qemu_plugin_install(uint64_t id, const void *info, int argc, char **argv) {
    (void)info, (void)argc, (void)argv;
    const int file = open(getenv("VOXPOST_COUNTER"), O_RDWR);
    const off_t bytes = lseek(file, 0, SEEK_END);
    counts = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (counts == MAP_FAILED) return -1;
    slots = (bytes - sizeof *counts) / sizeof *counts->blocks;
    qemu_plugin_register_vcpu_tb_trans_cb(id, on_translation);
    return 0;
}
