# test_tools runs contrib/instructions/compare-sass, which needs these.
$(BUILD)/tests/disasm/test_tools: | $(BUILD)/decode $(BUILD)/pick
