$(BUILD)/decode: $(BUILD)/contrib/instructions/decode.o $(BUILD)/libcore.a
	$(LINK) $^ $(CORE_LIBS) $(LDLIBS) -o $@
