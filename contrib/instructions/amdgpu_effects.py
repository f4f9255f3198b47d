"""What AMD's instructions do that their text does not show, by mnemonic, for make-amdgpu-table.

The facts are those of AMD's manuals. The names in the results are those of src/isa/amdgpu/tables.h.
"""
from re import match

ACCUMULATES = (r"v_(dual_|pk_)?f?mac_|v_(dual_)?dot\d(c|acc)_|v_s[mw][fm]mac_|v_cvt_pkaccum|v_swap|v_permlane\d+_swap"
               r"|s_(addk|mulk|cmovk?|bitset[01]|fmac|subvector)_")
KEEPS_SOME = (r"v_writelane|v_permlanex?16_(var_)?b32|v_cvt_sr_(fp8|bf8)|v_cvt_sr_b?f16_f32|v_cvt_scalef32_(sr_)?(pk_)?(fp8|bf8|fp4)_|v_cvt_pk_(fp8|bf8)_f32$"
              r"|v_cvt_scalef32_f16_|.*load_(format_d16|d16_format)_xyz$|.*_load_block")
WRITES_HALF = r".*(load|read).*_d16(?!.*_xy)|v_(fma|mad)_mix(lo|hi)"
READS_HALF = r".*(store|write).*_(byte|short|b8|b16|d16_(hi_)?(format_)?x)(_d16_hi)?$"
SWAPS = r"v_swap|v_permlane\d+_swap"
LOADS = r".*_load|image_(?!store|atomic)|s_mem(real)?time"
TO_LDS = r".*_to_lds|.*_load_lds_"


def access_of(mnemonic, field, returns, level):
    """Whether the register in a field is read, written or both."""
    if field in ("vdst", "vdst_y", "sdst"):
        if match(r"s_(cmpk|setreg|waitcnt|cbranch)|" + TO_LDS, mnemonic):
            return ["READ"]
        flags = ["READ", "WRITTEN"] if match(ACCUMULATES, mnemonic) or level < 11 and mnemonic == "v_interp_p2_f32" else ["WRITTEN"]
        flags += ["PARTIAL"] * bool(match(KEEPS_SOME, mnemonic))
        flags += ["INDEXED"] * bool(match(r"[sv]_movrels?d", mnemonic))
    elif field in ("vdata", "sdata"):
        flags = ["WRITTEN"] if match(LOADS, mnemonic) else ["READ", "WRITTEN"] if returns and not match("flat|global", mnemonic) else ["READ"]
        flags += ["PARTIAL"] * bool(match(KEEPS_SOME, mnemonic))
    else:
        flags = ["READ"]
        flags += ["WRITTEN"] * bool(field == "src0" and match(SWAPS, mnemonic) or field == "addr" and match("ds_bvh_stack", mnemonic)
                                    or field == "slot" and match("image_bvh(8|_dual)", mnemonic))
        flags += ["INDEXED"] * bool(field in ("src0", "ssrc0") and match(r"[sv]_movrels|v_swaprel", mnemonic))
    is_data = field in ("vdst", "vdata", "data0")
    if is_data and match(WRITES_HALF if "WRITTEN" in flags else READS_HALF, mnemonic):
        flags.append("HIGH" if match(".*(_hi|mixhi)", mnemonic) else "LOW")
    return flags


def role_of(mnemonic, field):
    if field in ("rsrc", "sampler", "group") or field == "sbase" and "buffer" in mnemonic:
        return "DESCRIPTOR"
    is_term = field in ("vaddr", "slot", "saddr", "addr", "sbase", "soffset", "offset", "offset0", "offset1")
    return "ADDRESS" if is_term and not match("ds_swizzle", mnemonic) else None


def offset_unit(mnemonic, field):
    """The two offsets of ds_read2_b32 and its kin count elements, or rows of 64. As a shift."""
    if field not in ("offset0", "offset1"):
        return 0
    return (3 if mnemonic.endswith("b64") else 2) + 6 * ("st64" in mnemonic or "stride64" in mnemonic)


VECTOR_MEMORY = r"(flat|global|scratch|t?buffer|image|cluster)_"
SETS_SCC = (r"s_(cmpk?|bitcmp[01]|abs|absdiff|addk|addc|subb|min|max|and|or|xor|n?and|nor|xnor|andn[12]|orn[12]|lsh[lr]|ashr|lshl\d|bfe|not|wqm|bcnt[01]|quadmask)_(?!(num_)?f\d+$)"
            r"|s_(add|sub)_(co_|[iu]32)|s_barrier_(signal_isfirst|leave)|s_alloc_vgpr")


def implied_by(mnemonic, text, level):
    """The special registers that it reads, and those that it writes, without naming them."""
    uses_m0 = (match(r"[sv]_movrel|v_swaprel|s_sendmsg(halt)?$|s_ttracedata$|s_set_gpr_idx_(on|idx|mode)|l?ds_(param|direct)_load|cluster_|.*_load_lds_|.*_block$|s_barrier_init"
                     r"|ds_(append|consume|gws|ordered|.*addtid)", mnemonic)
               or level < 11 and match("v_interp", mnemonic) or " lds" in text or " gds" in text or level == 8 and match("ds_(?!swizzle|b?permute|nop)", mnemonic))
    reads = {
        "EXEC": match(r"v_(?!readlane|writelane|nop|s_)|l?ds_|exp|s_cbranch_exec|s_.*(save|wr)exec|s_subvector|" + VECTOR_MEMORY, mnemonic),
        "VCC": match(r"v_div_fmas|s_cbranch_vcc", mnemonic) or match(r"v_dual_cndmask_b32( [^ ]+){3}$", text),
        "SCC": match(r"s_(addc|subb|add_co_ci|sub_co_ci|cselect|cmovk?)_|s_cbranch_scc", mnemonic),
        "M0": uses_m0,
    }
    writes = {
        "EXEC": match(r"v_cmpx_|s_.*(save|wr)exec|s_subvector|s_cbranch_(._fork|join)", mnemonic),
        "SCC": match(SETS_SCC, mnemonic),
        "M0": match(r"s_set_gpr_idx_(on|idx|mode)", mnemonic),
    }
    return [name for name in reads if reads[name]], [name for name in writes if writes[name]]


def counters_of(mnemonic, level, returns):
    """Those that it adds to."""
    counters = []
    if match(r"s_(load|buffer|store|scratch|atomic|dcache|mem(real)?time|sendmsg|gl1_inv|atc_probe|get_waveid|get_barrier_state|barrier_(signal_isfirst|leave))", mnemonic):
        counters = ["SCALAR" if level >= 12 else "LDS"]
    elif match(r"tensor_", mnemonic):
        counters = ["TENSOR"]
    elif match(r".*_async_(to|from)_lds|ds_atomic_async", mnemonic):
        counters = ["ASYNC"]
    elif match("exp|l?ds_(param|direct)_load", mnemonic):
        counters = ["EXPORT"]
    elif match("ds_(?!nop)", mnemonic):
        counters = ["LDS"]
    elif match(VECTOR_MEMORY, mnemonic) and not match(".*_prefetch|buffer_gl._inv", mnemonic):
        stores = match(r".*_(store|atomic|wb)", mnemonic) and not returns
        counters = ["STORE" if stores and level >= 10 else "LOAD"] + ["LDS"] * mnemonic.startswith("flat_")
        if level == 12 and match("image_(sample|gather|get_lod|msaa|bvh)", mnemonic):
            counters = ["RAYS" if "bvh" in mnemonic else "SAMPLE"]
    return counters


COUNTERS = {"vmcnt": "LOAD", "loadcnt": "LOAD", "vscnt": "STORE", "storecnt": "STORE", "lgkmcnt": "LDS", "dscnt": "LDS", "kmcnt": "SCALAR",
            "expcnt": "EXPORT", "samplecnt": "SAMPLE", "bvhcnt": "RAYS", "asynccnt": "ASYNC", "tensorcnt": "TENSOR"}


def awaited_by(mnemonic, field):
    """The counters that a field has limits for. Of two, the first has the high byte."""
    names = mnemonic.split("_") if field == "simm16" else [field]
    return [COUNTERS[name] for name in names if name in COUNTERS]
