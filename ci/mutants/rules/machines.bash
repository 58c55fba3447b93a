# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2086,SC2154
# Machines and kernels that are not at fault, for harness/tests/slow/machines.sh.

# A CPU that cannot trace under VMX, with VMX on from the boot or from the eighth AUX area.
vmx_on='on_each_cpu((void *)intel_pt_handle_vmx, (void *)1, 1);'
variant vmx-on
edit $pt pt_init "s/ret = perf_pmu_register(/if (BUG) $vmx_on &/"
variant vmx-later
edit $pt pt_buffer_setup_aux \
	"s/if (!nr_pages)/static int areas; if (BUG \\&\\& ++areas == 8) $vmx_on &/"

# The records of an AUX area of over 8 pages say PARTIAL although the trace is whole.
# The probe before the cases maps less than that, so it sees nothing wrong.
variant partial-records
edit $ring perf_aux_output_end \
	's/if (rb->aux_overwrite)/if (BUG \&\& rb->aux_nr_pages > 8) handle->aux_flags |= PERF_AUX_FLAG_PARTIAL; &/'

# Linux 5.4, whose attr ends before aux_sample_size.
variant short-attr
edit $core perf_copy_attr \
	's/if (attr->__reserved_1 /if (BUG \&\& (attr->aux_sample_size || attr->aux_action)) goto err_size; &/'

# The first block of each AUX area is one page, as when a larger allocation fails only once.
variant small-first-block
edit $ring rb_alloc_aux 's/rb_alloc_aux_page(node, order)/rb_alloc_aux_page(node, BUG \&\& !rb->aux_nr_pages ? 0 : order)/'

# Something follows the head of a snapshot, as when its task is switched in while it is read.
variant bytes-after-head
edit $ring perf_aux_output_end \
	's/aux_head = handle->head;/& if (BUG) ((u8 *)rb->aux_pages[((aux_head + 8) >> PAGE_SHIFT) % rb->aux_nr_pages])[offset_in_page(aux_head + 8)] = 0x99;/'

# The fixes for entries in docs/known-bugs.md.
variant region-offset-cured
edit $pt pt_buffer_reset_offsets \
	's/head & (pt_buffer_region_size(buf) - 1);/& if (BUG) { buf->output_off = (head \& ((buf->nr_pages << PAGE_SHIFT) - 1)) - buf->cur->offset; for (pg = 0; pg < buf->cur_idx; pg++) buf->output_off -= TOPA_ENTRY_SIZE(buf->cur, pg); }/'
variant stop-rounding-cured
edit $pt pt_buffer_reset_markers \
	's/!offset_in_page(head + handle->size + 1)/BUG ? offset_in_page(head) + offset_in_page(handle->size) + 1 >= PAGE_SIZE : &/'
