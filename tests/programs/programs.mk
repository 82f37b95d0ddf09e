# The programs that the tests and benchmarks profile. Included by the Makefile at the top.
PROGRAMS := $(BUILD)/programs
PROGRAM_SOURCES := tests/programs
RUNTIMES := 8 9 10

sources_of = $(wildcard $(PROGRAM_SOURCES)/$(1)/*.cs*) $(PROGRAM_SOURCES)/Directory.Build.props

# $(call publish,PROJECT,OPTIONS) into the target's folder. Each has its own intermediate files.
publish = dotnet publish $(PROGRAM_SOURCES)/$(1) -c Release -v quiet --disable-build-servers \
	--artifacts-path $(PROGRAMS)/obj/$(notdir $(@D)) -o $(@D) $(2) && touch $@
on_runtime = -f net$(1).0 -p:TargetFrameworks=net$(1).0
SELF_CONTAINED := -r linux-x64 --self-contained
PRECOMPILED := $(SELF_CONTAINED) -p:PublishReadyToRun=true -p:DebugType=embedded
# Trimmed only because compiling the whole framework takes minutes.
COMPOSITE := -p:PublishReadyToRunComposite=true -p:PublishTrimmed=true -p:TrimMode=partial \
	-p:SuppressTrimAnalysisWarnings=true

# Between them, the bundles hold each way of storing ReadyToRun code in one file.
BUNDLE_8 := -p:PublishReadyToRunComposite=false
BUNDLE_9 := $(COMPOSITE) -p:EnableCompressionInSingleFile=true
BUNDLE_10 := $(COMPOSITE)

$(PROGRAMS)/portable/Workloads.dll: $(call sources_of,Workloads)
	$(call publish,Workloads,$(call on_runtime,10))

$(PROGRAMS)/net%/Workloads: $(call sources_of,Workloads)
	$(call publish,Workloads,$(call on_runtime,$*) $(SELF_CONTAINED))

$(PROGRAMS)/bundle%/Workloads: $(call sources_of,Workloads)
	$(call publish,Workloads,$(call on_runtime,$*) $(PRECOMPILED) -p:PublishSingleFile=true $(BUNDLE_$*))

$(PROGRAMS)/composite/Workloads: $(call sources_of,Workloads)
	$(call publish,Workloads,$(call on_runtime,8) $(PRECOMPILED) $(COMPOSITE))

$(PROGRAMS)/service/Service.dll: $(call sources_of,Service)
	$(call publish,Service)

$(PROGRAMS)/files/Plugin.dll: $(call sources_of,Plugin)
	$(call publish,Plugin)

NATIVE_FLAGS := -D_GNU_SOURCE -O2 -fomit-frame-pointer -shared -fPIC -Wall -Wextra -Werror

$(PROGRAMS)/files/libworkloads.so: $(PROGRAM_SOURCES)/native/workloads.c
	mkdir -p $(@D) && $(CC) $(NATIVE_FLAGS) -o $@ $< -pthread -ldl

$(PROGRAMS)/files/libtransient_%.so: $(PROGRAM_SOURCES)/native/transient.c
	mkdir -p $(@D) && $(CC) $(NATIVE_FLAGS) -DWORK=transient_$* -o $@ $<

$(PROGRAMS)/files/forbid_perf: $(PROGRAM_SOURCES)/native/forbid_perf.c
	mkdir -p $(@D) && $(CC) -O2 -Wall -Wextra -Werror -o $@ $<

$(PROGRAMS)/files/libother_profiler.so: $(PROGRAM_SOURCES)/native/other_profiler.c
	mkdir -p $(@D) && $(CC) $(NATIVE_FLAGS) -Iinclude -o $@ $<

BENCH_PROGRAMS := $(addprefix $(PROGRAMS)/,portable/Workloads.dll service/Service.dll \
	files/libworkloads.so)
TEST_PROGRAMS := $(BENCH_PROGRAMS) $(addprefix $(PROGRAMS)/,$(RUNTIMES:%=net%/Workloads) \
	$(RUNTIMES:%=bundle%/Workloads) composite/Workloads files/Plugin.dll \
	files/libtransient_a.so files/libtransient_b.so files/forbid_perf \
	files/libother_profiler.so)
