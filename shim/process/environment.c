#include "environment.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "mrtrace/text.h"

static const char *const recorded_prefixes[] = {
	"NCCL_",
	"UCX_",
	"UCC_",
	"FI_",
	"NVSHMEM_",
	"MSCCLPP_",
	"MC_",
	"WITH_NVIDIA_PEERMEM=",
	"GDRCOPY_",
	"RDMAV_",
	"IBV_",
	"MLX5_",
	"OMPI_MCA_pml",
	"OMPI_MCA_btl",
	"OMPI_MCA_mtl",
	"OMPI_MCA_osc",
	"OMPI_MCA_mpi_leave_pinned",
	"MPIR_CVAR_",
	"CUDA_VISIBLE_DEVICES=",
	"PYTORCH_CUDA_ALLOC_CONF=",
	"PYTORCH_ALLOC_CONF=",
	"MRTRACE_",
	"LD_PRELOAD=",
};

static const char *const secret_words[] = { "key", "token", "pass", "secret", "cred", "auth" };

/* Whether the text up to any '=' holds a secret word that `is_word` accepts where it stands. */
static bool names_secret(const char *text, bool (*is_word)(const char *after))
{
	for (; *text && *text != '='; text++)
		for (size_t i = 0; i < MRT_COUNT_OF(secret_words); i++)
			if (!strncasecmp(text, secret_words[i], strlen(secret_words[i])) &&
			    is_word(text + strlen(secret_words[i])))
				return true;
	return false;
}

static bool anywhere(const char *after)
{
	(void)after;
	return true;
}

/* --hf-token and --password, but not --tokenizer or --max-tokens. */
static bool ends_word(const char *after)
{
	return !isalpha((unsigned char)*after) || !strncasecmp(after, "w", 1);
}

bool mrt_is_recorded_variable(const char *entry)
{
	/* A URL may hold a password: MinIO's MC_HOST_* do, and share Mooncake's prefix. */
	for (size_t i = 0; i < MRT_COUNT_OF(recorded_prefixes); i++)
		if (!strncmp(entry, recorded_prefixes[i], strlen(recorded_prefixes[i])))
			return !names_secret(entry, anywhere) && !strstr(entry, "://");
	return false;
}

void mrt_hide_secret_arguments(char *arguments, size_t length)
{
	bool is_value = false;

	for (char *word = arguments; word < arguments + length; word += strlen(word) + 1) {
		char *equals = strchr(word, '=');
		bool is_secret = (*word == '-' || equals) && names_secret(word, ends_word);

		if (is_value && *word != '-')
			memset(word, '*', strlen(word));
		else if (is_secret && equals)
			memset(equals + 1, '*', strlen(equals + 1));
		is_value = is_secret && !equals;
	}
}
