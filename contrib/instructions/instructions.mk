$(BUILD)/decode $(BUILD)/pick: $(BUILD)/%: $(BUILD)/contrib/instructions/%.o $(BUILD)/libcore.a
	$(LINK) $^ $(CORE_LIBS) $(LDLIBS) -o $@

# It looks at every instruction of a large library.
$(BUILD)/contrib/instructions/pick.o: override CFLAGS += -O3
