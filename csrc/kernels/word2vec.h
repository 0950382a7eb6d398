/* Word2Vec. */
